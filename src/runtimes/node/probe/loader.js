// Runs the probe's modules from one file. They are kept as text, and this is ES5, so that any Node can parse the file.
/* eslint-disable no-var */

/** @param {Record<string, string>} sources Each module, by its path without `.js`. */
// eslint-disable-next-line no-unused-vars -- bundle.rs appends the call.
function start(sources) {
  var versions = process.versions;
  if (parseInt(versions.node, 10) < 20 || versions.bun || versions.deno || !process.env.LASTGASP_JOURNAL) return;
  /** @type {Record<string, { exports: unknown }>} */
  var loaded = {};

  /** @param {string} id */
  function load(id) {
    if (!loaded[id]) {
      loaded[id] = { exports: {} };
      /** @param {string} name */
      var find = function (name) {
        return name[0] === '.' ? load(require('path').posix.join(id, '..', name)) : require(name);
      };
      Object.assign(find, { cache: require.cache, resolve: require.resolve });
      var options = { filename: __filename + '/' + id + '.js' };
      var run = require('vm').compileFunction(sources[id], ['module', 'require', '__filename'], options);
      run(loaded[id], find, __filename);
    }
    return loaded[id].exports;
  }

  try {
    // Node disables chdir in worker threads. Asking node:worker_threads would cost a millisecond of start-up.
    if (!('disabled' in process.chdir) && !(Symbol.for('lastgasp') in globalThis)) load('main');
    // eslint-disable-next-line no-unused-vars -- ES5 needs the binding.
  } catch (error) {
    // The app starts whatever is wrong here.
  }
}

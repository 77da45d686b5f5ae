// Runs the probe's modules from one file. They are kept as text, and this is ES5, so that any Node can parse the file.
// A module is compiled when one of its exports is first read, so start-up does not pay for what only a shutdown needs.
/* eslint-disable no-var */

/** @param {Record<string, string>} sources Each module, by its path without `.js`. */
// eslint-disable-next-line no-unused-vars -- bundle.rs appends the call.
function start(sources) {
  var versions = process.versions;
  if (parseInt(versions.node, 10) < 20 || versions.bun || versions.deno || !process.env.LASTGASP_JOURNAL) return;
  var compile = require('vm').compileFunction;
  /** @type {Record<string, object>} */
  var modules = {};

  /** @param {string} id */
  function run(id) {
    /** @param {string} name */
    function find(name) {
      if (name[0] !== '.') return require(name);
      return exportsOf(name[1] === '.' ? name.slice('../'.length) : id.replace(/[^/]*$/, name.slice('./'.length)));
    }
    find.cache = require.cache;
    find.resolve = require.resolve;
    var module = { exports: {} };
    var options = { filename: __filename + '/' + id + '.js' };
    compile(sources[id], ['module', 'require', '__filename'], options)(module, find, __filename);
    return module.exports;
  }

  /** @param {string} id */
  function exportsOf(id) {
    /** @type {ProxyHandler<object>['get']} */
    var load = function (_, key) {
      var exported = run(id);
      return Reflect.get(Object.assign(Object.setPrototypeOf(modules[id], Object.prototype), exported), key);
    };
    if (!modules[id]) modules[id] = Object.create(new Proxy({}, { get: load }));
    return modules[id];
  }

  try {
    // Node disables chdir in worker threads. Asking node:worker_threads would cost a millisecond of start-up.
    var inThread = 'disabled' in process.chdir;
    if (inThread && process.env.LASTGASP_PROBE_SENTRY) run('sentry');
    if (!inThread && !(Symbol.for('lastgasp') in globalThis)) run('main');
    // eslint-disable-next-line no-unused-vars -- ES5 needs the binding.
  } catch (error) {
    // The app starts whatever is wrong here.
  }
}

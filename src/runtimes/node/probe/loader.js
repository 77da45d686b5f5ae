// Runs the probe's modules from one file. A module is compiled when it is first required.

/** @param {Record<string, (module: { exports: unknown }, require: unknown) => void>} modules */
// eslint-disable-next-line no-unused-vars -- bundle.rs appends the call.
function start(modules) {
  /** @type {Map<string, { exports: unknown }>} */
  const loaded = new Map();
  /** @param {string} name */
  function load(name) {
    if (!Object.hasOwn(modules, name)) return require(name);
    let entry = loaded.get(name);
    if (!entry) {
      loaded.set(name, (entry = { exports: {} }));
      modules[name](entry, load);
    }
    return entry.exports;
  }
  Object.assign(load, { cache: require.cache, resolve: require.resolve });
  try {
    load('./main');
  } catch {
    // The app starts whatever is wrong here.
  }
}

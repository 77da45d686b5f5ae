'use strict';
// Where a call came from: function, file and line, package, and the app's own line behind it.

/**
 * @typedef {object} Call One frame of code that is neither Node's nor the probe's. Unlike a CallSite, it holds no object.
 * @property {string} file
 * @property {number} line
 * @property {number} column
 *
 * @typedef {{ at?: string, package?: string, via?: string }} Site
 */

const MODULES = '/node_modules/';
const DEPTH = 60;
const home = `${process.cwd()}/`;

/** @type {(error: Error, sites: NodeJS.CallSite[]) => unknown} */
const unformatted = (_, sites) => sites;

/**
 * Replaces a property of `Error` without assigning to it: tracing agents put a getter and a setter there.
 * @param {string} name
 * @param {unknown} value
 * @returns {(() => unknown) | undefined} Puts it back. Nothing if it is frozen.
 */
function swap(name, value) {
  const was = Object.getOwnPropertyDescriptor(Error, name);
  if (!Reflect.defineProperty(Error, name, { value, configurable: was?.configurable ?? true })) return undefined;
  return () => (was ? Reflect.defineProperty(Error, name, was) : Reflect.deleteProperty(Error, name));
}

/**
 * The current stack as V8 gives it. Each frame holds its function and its `this`, so none may be kept.
 * @param {number} depth
 * @returns {NodeJS.CallSite[]}
 */
function callSites(depth) {
  const restores = [swap('stackTraceLimit', depth), swap('prepareStackTrace', unformatted)];
  try {
    if (restores.includes(undefined)) return [];
    const holder = { stack: [] };
    Error.captureStackTrace(holder, callSites);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    for (const restore of restores) restore?.();
  }
}

/** @param {string} file */
const isForeign = (file) => file !== '' && !file.startsWith(__filename) && !/^(?:node|data):/.test(file);

/**
 * @param {NodeJS.CallSite[]} sites
 * @returns {Call[]}
 */
function toCalls(sites) {
  const calls = [];
  for (const site of sites) {
    const file = site.getFileName() ?? '';
    if (isForeign(file)) calls.push({ file, line: site.getLineNumber() ?? 1, column: site.getColumnNumber() ?? 1 });
  }
  return calls;
}

/** The current stack, innermost first. */
const capture = (depth = DEPTH) => toCalls(callSites(depth));

/**
 * The stack below a function of Node's own, which leaves out whoever wraps `process.emit`.
 * @param {RegExp} name
 */
function below(name) {
  const sites = callSites(DEPTH);
  const index = sites.findIndex(
    (site) => site.getFileName()?.startsWith('node:') && name.test(site.getFunctionName() ?? ''),
  );
  return index < 0 ? undefined : toCalls(sites.slice(index));
}

/** @param {string} name */
function toPath(name) {
  return name.startsWith('file://') ? decodeURIComponent(name.slice('file://'.length).replace(/\?.*/, '')) : name;
}

/**
 * The package that holds a file. The last `node_modules` counts, which also suits pnpm's layout.
 * @param {string} file
 */
function packageOf(file) {
  const start = file.lastIndexOf(MODULES);
  return start < 0 ? undefined : /^(?:@[^/]+\/)?[^/]+/.exec(file.slice(start + MODULES.length))?.[0];
}

/**
 * The path and line in the source, which a source map may lead to.
 * @param {Call} call
 */
function inSource({ file, line, column }) {
  const map = process.sourceMapsEnabled && !packageOf(file) ? require('node:module').findSourceMap(file) : undefined;
  const entry = map?.findEntry(line - 1, column - 1);
  if (entry && 'originalSource' in entry) return { path: toPath(entry.originalSource), line: entry.originalLine + 1 };
  return { path: toPath(file), line };
}

/** @param {Call} call */
function locate(call) {
  const { path, line } = inSource(call);
  const owner = packageOf(path);
  if (owner) return { at: `${path.slice(path.lastIndexOf(MODULES) + MODULES.length)}:${line}`, package: owner };
  return { at: `${path.startsWith(home) ? path.slice(home.length) : path}:${line}`, package: undefined };
}

/**
 * The innermost call.
 * @param {Call[]} [calls]
 * @returns {Site}
 */
function site(calls = capture()) {
  /** @type {Site | undefined} */
  let first;
  for (const call of calls) {
    const place = locate(call);
    if (!place.package) return first ? { ...first, via: place.at } : place;
    first ??= place;
  }
  return first ?? {};
}

/**
 * The app's own line on a stack, or else a package's.
 * @param {Call[]} [calls]
 */
function line(calls) {
  const { at, via } = site(calls);
  return via ?? at;
}

module.exports = { capture, below, site, line };

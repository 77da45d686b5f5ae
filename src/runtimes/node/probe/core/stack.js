'use strict';
// Takes stacks, as plain data.

/**
 * @typedef {object} Call One frame of code that is neither Node's nor the probe's. Unlike a CallSite, it holds no object.
 * @property {string} file
 * @property {number} line
 * @property {number} column
 * @property {string} [name] Its function's.
 * @property {number} [start] Tells its function from the others in the file.
 */

const DEPTH = 60;
// A function's `this` is often one of these, which says nothing of the function.
const BLAND_TYPE = /^(?:Object|Function|Module|Promise|Timeout|Immediate|process|global)$/;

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
 * @param {Function} [above] Its frame and those above it are left out.
 * @returns {NodeJS.CallSite[]}
 */
function callSites(depth, above = callSites) {
  const restores = [swap('stackTraceLimit', depth), swap('prepareStackTrace', unformatted)];
  try {
    if (restores.includes(undefined)) return [];
    const holder = { stack: [] };
    Error.captureStackTrace(holder, above);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    for (const restore of restores) restore?.();
  }
}

/** @param {string} file */
const isForeign = (file) => file !== '' && !file.startsWith(__filename) && !/^(?:node|data):/.test(file);

/**
 * @param {string | null | undefined} name
 * @param {string | null | undefined} type
 */
function nameOf(name, type) {
  if (!name || name === '<anonymous>') return undefined;
  return type && !BLAND_TYPE.test(type) && !name.includes('.') ? `${type}.${name}` : name;
}

/**
 * @param {NodeJS.CallSite[]} sites
 * @returns {Call[]}
 */
function toCalls(sites) {
  const calls = [];
  for (const site of sites) {
    const file = site.getFileName() ?? '';
    if (!isForeign(file)) continue;
    const name = nameOf(site.getFunctionName(), site.getTypeName());
    const start = Number(site.getEnclosingLineNumber()) * 2 ** 24 + Number(site.getEnclosingColumnNumber());
    calls.push({ file, line: site.getLineNumber() ?? 1, column: site.getColumnNumber() ?? 1, name, start });
  }
  return calls;
}

/** The current stack, innermost first. */
const capture = (depth = DEPTH) => toCalls(callSites(depth));

/**
 * The stack on which a promise is made, as seen from a promise hook.
 * @param {number} depth
 * @param {Function} hook
 * @returns {{ builtins: string[], calls: Call[] }} `builtins` are those that made it, such as `then`. An `await` has none.
 */
function captureInHook(depth, hook) {
  const sites = callSites(depth, hook);
  const maker = sites.findIndex((site) => site.getFileName() !== 'node:internal/promise_hooks');
  const caller = sites.findIndex((site, index) => index >= maker && site.getFileName());
  const builtins = sites.slice(maker, caller).map((site) => site.getFunctionName() ?? '');
  // A wait in Node's own code is not that of the app's line below it.
  if (!isForeign(sites[caller]?.getFileName() ?? '')) return { builtins, calls: [] };
  return { builtins, calls: toCalls(sites.slice(caller)) };
}

/**
 * @param {Call} one
 * @param {Call} other
 */
const isSameFunction = (one, other) => one.start === other.start && one.file === other.file;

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

module.exports = { isForeign, nameOf, capture, captureInHook, isSameFunction, below };

'use strict';
// Where a call came from: file and line, package, and the app's own line behind it.

/** @typedef {{ at?: string, package?: string, via?: string }} Site */

const MODULES = '/node_modules/';
const DEPTH = 60;
const home = `${process.cwd()}/`;

/** @type {(error: Error, stack: NodeJS.CallSite[]) => unknown} */
const rawFrames = (_, stack) => stack;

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
 * The current stack. Cheap, as nothing is formatted yet.
 * @returns {NodeJS.CallSite[]}
 */
function frames(depth = DEPTH) {
  const restores = [swap('stackTraceLimit', depth), swap('prepareStackTrace', rawFrames)];
  try {
    if (restores.includes(undefined)) return [];
    const holder = { stack: [] };
    Error.captureStackTrace(holder, frames);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    for (const restore of restores) restore?.();
  }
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

/** @param {NodeJS.CallSite} frame */
function locate(frame) {
  const name = frame.getFileName() ?? '';
  let [file, line] = [toPath(name), frame.getLineNumber() ?? 1];
  const map = process.sourceMapsEnabled && !packageOf(file) ? require('node:module').findSourceMap(name) : undefined;
  const entry = map?.findEntry(line - 1, (frame.getColumnNumber() ?? 1) - 1);
  if (entry && 'originalSource' in entry) [file, line] = [toPath(entry.originalSource), entry.originalLine + 1];

  const owner = packageOf(file);
  if (owner) file = file.slice(file.lastIndexOf(MODULES) + MODULES.length);
  else if (file.startsWith(home)) file = file.slice(home.length);
  return { at: `${file}:${line}`, package: owner };
}

/**
 * Whether a frame is neither Node's nor the probe's.
 * @param {NodeJS.CallSite} frame
 */
function isForeign(frame) {
  const name = frame.getFileName();
  return Boolean(name) && name !== __filename && !/^(?:node|data):/.test(name ?? '');
}

/**
 * The first such frame.
 * @param {NodeJS.CallSite[]} [stack]
 * @returns {Site}
 */
function site(stack = frames()) {
  /** @type {Site | undefined} */
  let first;
  for (const frame of stack) {
    if (!isForeign(frame)) continue;
    const place = locate(frame);
    if (!place.package) return first ? { ...first, via: place.at } : place;
    first ??= place;
  }
  return first ?? {};
}

/**
 * The frames below a function of Node's own, which leaves out whoever wraps `process.emit`.
 * @param {RegExp} name
 */
function below(name) {
  const stack = frames();
  const index = stack.findIndex(
    (frame) => frame.getFileName()?.startsWith('node:') && name.test(frame.getFunctionName() ?? ''),
  );
  return index < 0 ? undefined : stack.slice(index);
}

/**
 * The app's own line on a stack, or else a package's.
 * @param {NodeJS.CallSite[]} [stack]
 */
function line(stack) {
  const { at, via } = site(stack);
  return via ?? at;
}

/**
 * The line that called the function which `site` names.
 * @param {NodeJS.CallSite[]} stack
 */
function callerOf(stack) {
  return line(stack.filter(isForeign).slice(1));
}

module.exports = { frames, site, below, line, callerOf };

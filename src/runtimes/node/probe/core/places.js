'use strict';
// Turns calls into the places and frames that the journal has.

const stack = require('./stack');

/**
 * @typedef {import('./stack').Call} Call
 * @typedef {{ at?: string, package?: string, via?: string }} Site
 * @typedef {{ function?: string, at: string, library: boolean }} Frame
 */

const MODULES = '/node_modules/';
const MAX_FRAMES = 32;
const FRAME_LINE = /^ +at (?:async )?(?:(?:new )?([\w$#.<>]+)(?: \[as .*\])? \()?((?:file:\/\/)?\/.*):(\d+):\d+\)?$/;
const home = `${process.cwd()}/`;

/** @type {Map<string, WeakRef<import('node:module').SourceMap>>} Node 20 parses a map anew each time. */
const maps = new Map();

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

/** @param {string} file */
function mapOf(file) {
  if (!process.sourceMapsEnabled || packageOf(file)) return undefined;
  const map = maps.get(file)?.deref() ?? require('node:module').findSourceMap(file);
  if (map) maps.set(file, new WeakRef(map));
  return map;
}

/**
 * The place in the source, which a source map may lead to.
 * @param {Call} call
 */
function inSource({ file, line, column }) {
  const entry = mapOf(file)?.findEntry(line - 1, column - 1);
  if (!entry || !('originalSource' in entry)) return { path: toPath(file), line, column };
  return { path: toPath(entry.originalSource), line: entry.originalLine + 1, column: entry.originalColumn + 1 };
}

/** @param {{ path: string, line: number }} place */
function shorten({ path, line }) {
  const owner = packageOf(path);
  if (owner) return { at: `${path.slice(path.lastIndexOf(MODULES) + MODULES.length)}:${line}`, package: owner };
  return { at: `${path.startsWith(home) ? path.slice(home.length) : path}:${line}`, package: undefined };
}

/**
 * The innermost call.
 * @param {Call[]} [calls]
 * @returns {Site}
 */
function site(calls = stack.capture()) {
  /** @type {Site | undefined} */
  let first;
  for (const call of calls) {
    const place = shorten(inSource(call));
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

/**
 * @param {string | undefined} name
 * @param {{ path: string, line: number }} place
 * @returns {Frame}
 */
function frame(name, place) {
  const { at, package: owner } = shorten(place);
  return { function: name, at, library: owner !== undefined };
}

/** @param {Call[]} calls */
function frames(calls) {
  return calls.slice(0, MAX_FRAMES).map((call) => frame(call.name, inSource(call)));
}

/**
 * Where an error was raised. Only the lines at the end of its `stack` are read, as the message may hold anything.
 * @param {any} error
 */
function ofError(error) {
  const text = Object(error).stack;
  if (typeof text !== 'string') return undefined;
  const lines = text.replace(String(error.message), '').split('\n');
  const found = [];
  for (const line of lines.slice(lines.findLastIndex((line) => !/^ +at /.test(line)) + 1)) {
    const [, called = '', file = '', number] = FRAME_LINE.exec(line) ?? [];
    const [, type, name] = /^(?:([^.]+)\.)?(.*)$/.exec(called) ?? [];
    if (stack.isForeign(file))
      found.push(frame(stack.nameOf(name, type), { path: toPath(file), line: Number(number) }));
  }
  return found.slice(0, MAX_FRAMES);
}

module.exports = { packageOf, inSource, site, line, frames, ofError };

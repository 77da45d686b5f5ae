'use strict';
// Finds the libraries that the app has loaded, and hands each to its adapter.
//
// The module loader is not wrapped, as that would show in every stack trace. The cache is searched instead.

const { readFileSync } = require('node:fs');
const { dirname } = require('node:path');
const { before, safely } = require('./patch');
const role = require('./role');
const shutdown = require('./shutdown');

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {string} file The module that holds the class.
 * @property {number[]} majors The versions whose insides are known.
 * @property {boolean} [isNeededEarly] It is adapted when it is loaded, not at the signal.
 * @property {(exports: any) => void} adapt
 */

/** @type {Map<string, Library>} By the end of its module's path. */
const libraries = new Map();
/** @type {string[]} The ends of the directories of those that are needed early. */
const earlyDirectories = [];
/** @type {Set<string>} */
const adapted = new Set();

/** @param {Library} library */
function register(library) {
  const suffix = `/node_modules/${library.name}/${library.file}`;
  libraries.set(suffix, library);
  if (library.isNeededEarly) earlyDirectories.push(dirname(suffix));
}

/** @param {string} name One that has been registered. */
function named(name) {
  return /** @type {Library} */ ([...libraries.values()].find((library) => library.name === name));
}

/**
 * @param {string} name
 * @param {unknown} version
 * @param {number[]} majors
 */
function isKnown(name, version, majors) {
  if (majors.includes(parseInt(String(version), 10))) return true;
  role.unobserved(name, 'version', version);
  return false;
}

/**
 * @param {Library} library
 * @param {string} path
 * @param {() => unknown} load
 */
function adapt(library, path, load) {
  if (adapted.has(path)) return;
  adapted.add(path);
  safely(library.name, () => {
    const manifest = readFileSync(`${path.slice(0, -library.file.length)}package.json`, 'utf8');
    if (isKnown(library.name, JSON.parse(manifest).version, library.majors)) library.adapt(load());
  });
}

/** @param {boolean} [onlyEarly] */
function scan(onlyEarly = false) {
  const paths = Object.keys(require.cache);
  for (const [suffix, library] of libraries) {
    if (onlyEarly && !library.isNeededEarly) continue;
    for (const path of paths) {
      const cached = path.endsWith(suffix) ? require.cache[path] : undefined;
      if (cached?.loaded) adapt(library, path, () => cached.exports);
    }
  }
}

function prepare() {
  shutdown.on('enter', 'libraries', scan);
}

function install() {
  let due = false;
  // Node calls this just before it runs a CommonJS module. Requiring node:module for it would take a millisecond.
  before(require.cache[__filename]?.constructor, '_nodeModulePaths', (_, [directory]) => {
    if (due || !earlyDirectories.some((early) => directory.endsWith(early))) return;
    due = true;
    queueMicrotask(() => {
      due = false;
      safely('libraries', () => scan(true));
    });
  });
}

module.exports = { install, prepare, register, named, isKnown, adapt };

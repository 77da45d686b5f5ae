'use strict';
// Finds the libraries that the app has loaded, and hands each to its adapter.
//
// The module loader is not wrapped, as that would show in every stack trace. The cache is searched instead.

const { before, safely, subscribe } = require('./patch');

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {string} file The module that holds the class.
 * @property {number[]} majors The versions whose insides are known.
 * @property {(exports: any) => void} adapt
 */

/** @type {Library} */
const NEST = {
  name: '@nestjs/core',
  file: 'nest-application-context.js',
  majors: [10, 11, 12],
  adapt: (exports) => require('./nest').adapt(exports),
};

/** @type {Library[]} */
const LIBRARIES = [
  NEST,
  { name: 'bullmq', file: 'dist/cjs/classes/worker.js', majors: [5, 6], adapt: (e) => require('./bullmq').adapt(e) },
  { name: 'pg', file: 'lib/client.js', majors: [8], adapt: (e) => require('./clients').adaptPgClient(e) },
  { name: 'pg-pool', file: 'index.js', majors: [3], adapt: (e) => require('./clients').adaptPgPool(e) },
  { name: 'ioredis', file: 'built/Redis.js', majors: [5, 6], adapt: (e) => require('./clients').adaptRedis(e) },
];

// These two must be adapted before the signal: jobs are running by then, and hooks may start without one.
const NEEDED_EARLY = /\/node_modules\/(?:bullmq\/dist\/cjs\/classes|@nestjs\/core)$/;

/** @type {Set<string>} */
const adapted = new Set();

/**
 * @param {string} name
 * @param {unknown} version
 * @param {number[]} majors
 */
function isKnown(name, version, majors) {
  if (majors.includes(parseInt(String(version), 10))) return true;
  require('./role').unobserved(name, `version ${version} is not known to the probe`);
  return false;
}

/**
 * @param {Library} library
 * @param {string} path
 * @param {() => unknown} load
 */
function adapt({ name, file, majors, adapt }, path, load) {
  if (adapted.has(path)) return;
  adapted.add(path);
  safely(name, () => {
    const manifest = require('node:fs').readFileSync(`${path.slice(0, -file.length)}package.json`, 'utf8');
    if (isKnown(name, JSON.parse(manifest).version, majors)) adapt(load());
  });
}

/**
 * Nest 12 is an ES module, which no cache shows. Two CommonJS packages that it imports give it away, and `require`
 * then returns the loaded copy. Loading a Nest that is installed but unused would take half a second.
 * @param {string[]} paths
 */
function adaptImportedNest(paths) {
  const [iterare, stringify] = ['iterare', 'fast-safe-stringify'].map((name) => {
    return paths.find((path) => path.includes(`/node_modules/${name}/`));
  });
  if (!iterare || !stringify || paths.some((path) => path.endsWith(NEST.file))) return;
  let path;
  try {
    path = require.resolve(`${NEST.name}/${NEST.file}`, { paths: [process.argv[1] ?? '.', '.', iterare] });
  } catch {
    return;
  }
  adapt(NEST, path, () => require(path));
}

/** @param {boolean} [early] */
function scan(early = false) {
  const paths = Object.keys(require.cache);
  for (const library of LIBRARIES) {
    const suffix = `/node_modules/${library.name}/${library.file}`;
    for (const path of paths) {
      const loaded = path.endsWith(suffix) ? require.cache[path] : undefined;
      if (loaded?.loaded) adapt(library, path, () => loaded.exports);
    }
  }
  if (early) return;
  adaptImportedNest(paths);
  const prisma = paths.filter((path) => /prisma|generated/i.test(path));
  if (prisma.length > 0) safely('Prisma', () => require('./clients').adaptPrisma(prisma, isKnown));
}

function watch() {
  let due = false;
  // Node calls this just before it runs a CommonJS module. Requiring node:module for it would take a millisecond.
  before(require.cache[__filename]?.constructor, '_nodeModulePaths', (_, [directory]) => {
    if (due || !NEEDED_EARLY.test(directory)) return;
    due = true;
    queueMicrotask(() => {
      due = false;
      safely('libraries', () => scan(true));
    });
  });
  subscribe('fastify.initialization', ({ fastify }) => {
    if (isKnown('fastify', fastify.version, [4, 5])) require('./fastify').adapt(fastify);
  });
}

module.exports = { watch, scan };

'use strict';
// What only `check` may do: follow awaits from start-up, and have a thread look at an event loop that is blocked.

const { setInterval } = require('node:timers');
const awaits = require('../core/awaits');
const context = require('../core/context');
const journal = require('../core/journal');
const { around, safely } = require('../core/patch');
const places = require('../core/places');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const stack = require('../core/stack');
const tracing = require('../core/tracing');
const children = require('./children');

const BEAT_MS = 100;

/** @type {import('node:worker_threads').Worker | undefined} */
let sentry;

function mainThread() {
  const { owner, step, work } = context.current();
  return { role: 'main', state: 'running', owner, step, work: work?.id, frames: places.frames(stack.capture()) };
}

/** The sentry has this called on top of the blocking code. */
function sayBlocked() {
  const thread = mainThread();
  if (thread.frames.length > 0) journal.write('stacks', { source: 'dump', threads: [thread] });
}

/** Node cannot interrupt a wait for a child, so the sentry gets that stack beforehand. */
function watchSynchronousChildren() {
  around(children.synchronousBinding(), 'spawn', (spawn, self, args) => {
    safely('a blocked event loop', () => sentry?.postMessage(mainThread()));
    try {
      return Reflect.apply(spawn, self, args);
    } finally {
      sentry?.postMessage(undefined);
    }
  });
}

function start() {
  if (sentry) return;
  shutdown.prepare();
  const beats = new Int32Array(new SharedArrayBuffer(4));
  const { LASTGASP_JOURNAL, LASTGASP_JOURNAL_START = '' } = process.env;
  // With this environment, none of the app's preloads runs in the thread.
  const env = { LASTGASP_JOURNAL, LASTGASP_JOURNAL_START, LASTGASP_PROBE_SENTRY: '1' };
  const { Worker } = require('node:worker_threads');
  sentry = new Worker(__filename, { env, execArgv: [], workerData: beats, stdout: true, stderr: true });
  sentry.on('error', (error) => role.unobserved('a blocked event loop', 'failed', error.message)).unref();
  const value = () => safely('a blocked event loop', sayBlocked);
  Object.defineProperty(globalThis, Symbol.for('lastgasp.blocked'), { value, configurable: true });
  watchSynchronousChildren();

  const beat = () => {
    Atomics.add(beats, 0, 1);
    if (shutdown.isStopping()) return;
    tracing.refill();
    awaits.refill();
  };
  setInterval(beat, BEAT_MS).unref();
  beat();
}

function install() {
  const startSafely = () => safely('a blocked event loop', start);
  role.whenAnnounced(startSafely);
  if (role.isMember()) startSafely();
}

module.exports = { install };

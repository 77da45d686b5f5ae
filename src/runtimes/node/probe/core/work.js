'use strict';
// The requests and jobs in flight. One is written only if it is running when something happens in the shutdown.

const journal = require('./journal');
const role = require('./role');
const secrets = require('./secrets');
const shutdown = require('./shutdown');

/**
 * @typedef {'done' | 'failed' | 'cut' | 'left'} State
 *
 * @typedef {object} Work
 * @property {'request' | 'job'} kind
 * @property {string} component
 * @property {() => string} name
 * @property {() => boolean} [isStream]
 * @property {() => State | undefined} [peek] How it has ended, if that event is still on its way.
 * @property {number} [id] Set once the journal has it.
 * @property {boolean} [saidStream]
 */

const MAX_WRITTEN = 200;

/** @type {Set<Work>} */
const running = new Set();
let written = 0;
let lastId = 0;

/** @param {Work} work */
function started(work) {
  running.add(work);
  return work;
}

/**
 * @param {Work} work
 * @param {State | 'running'} state
 * @param {unknown} [error]
 */
function say(work, state, error) {
  const { kind, component } = work;
  const isVital = work.id !== undefined || state === 'failed' || state === 'cut';
  work.id ??= ++lastId;
  work.saidStream = work.isStream?.();
  const facts = { id: work.id, kind, component, name: secrets.mask(kind, work.name()), stream: work.saidStream };
  journal.write('work', { ...facts, state, error: secrets.describe(error) }, isVital);
}

/**
 * @param {Work} work
 * @param {State} state
 * @param {unknown} [error]
 */
function ended(work, state, error) {
  if (!running.delete(work)) return;
  if (work.id !== undefined) written -= 1;
  else if (state === 'done' || state === 'left' || !shutdown.isStopping()) return;
  else if (lastId >= 10 * MAX_WRITTEN) return;
  say(work, state, error);
}

/** Brings the journal up to date. */
function sayRunning() {
  for (const work of running) {
    const state = work.peek?.();
    if (state) {
      ended(work, state);
    } else if (work.id === undefined) {
      if (written >= MAX_WRITTEN) return role.unobserved('requests and jobs', 'limit', MAX_WRITTEN);
      written += 1;
      say(work, 'running');
    } else if (work.isStream?.() && !work.saidStream) {
      say(work, 'running');
    }
  }
}

for (const moment of /** @type {const} */ (['enter', 'look', 'leave'])) shutdown.on(moment, 'work', sayRunning);

module.exports = { started, ended, sayRunning, any: () => running.size > 0 };

'use strict';
// The requests and jobs in flight. One is written only if it is running when something happens in the shutdown.

const journal = require('./journal');

/**
 * @typedef {'done' | 'failed' | 'cut' | 'left'} State
 *
 * @typedef {object} Work
 * @property {() => { kind: 'request' | 'job', component: string, name: string, stream?: boolean }} describe
 * @property {() => State | undefined} [peek] How it has ended, if that event is still on its way.
 * @property {number} [id] Set once the journal has it.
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
 * @param {State} state
 * @param {unknown} [error]
 */
function ended(work, state, error) {
  if (!running.delete(work)) return;
  if (work.id !== undefined) written -= 1;
  else if (state === 'done' || state === 'left' || !require('./shutdown').isStopping()) return;
  else if (lastId >= 10 * MAX_WRITTEN) return;
  const text = error === undefined ? undefined : require('./secrets').describe(error);
  journal.write('work', { id: work.id ?? ++lastId, ...work.describe(), state, error: text });
}

/** Brings the journal up to date. */
function sayRunning() {
  for (const work of running) {
    const state = work.peek?.();
    if (state) {
      ended(work, state);
    } else if (work.id === undefined) {
      if (written >= MAX_WRITTEN) {
        return require('./role').unobserved('some requests and jobs', `more than ${MAX_WRITTEN} were in flight`);
      }
      written += 1;
      work.id = ++lastId;
      journal.write('work', { id: work.id, ...work.describe(), state: 'running' });
    }
  }
}

module.exports = { started, ended, sayRunning, any: () => running.size > 0 };

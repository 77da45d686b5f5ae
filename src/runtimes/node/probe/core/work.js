'use strict';
// The requests and jobs in flight. One is written only if it is running when something happens in the shutdown.

const journal = require('./journal');
const places = require('./places');
const role = require('./role');
const secrets = require('./secrets');
const shutdown = require('./shutdown');
const tally = require('./tally');

/**
 * @typedef {'done' | 'failed' | 'cut' | 'left'} State
 *
 * @typedef {object} Work
 * @property {'request' | 'job'} kind
 * @property {string} component
 * @property {() => string} name
 * @property {() => boolean} [isStream]
 * @property {() => State | undefined} [peek] How it has ended, if that event is still on its way.
 * @property {() => number | undefined} [status]
 * @property {import('./places').Frame[]} [cutBy] The code that closed its connection.
 * @property {boolean} [late] It started after the signal.
 * @property {number} [id] Set once the journal has it.
 * @property {boolean} [saidStream]
 */

const MAX_WRITTEN = 200;
// For each kind and state, so that what went well, or failed in another way, cannot crowd out a loss.
const MAX_LOSSES_WRITTEN = 2000;

/** @type {Set<Work>} */
const running = new Set();
/** @type {Map<string, number>} */
const losses = new Map();
let written = 0;
let lastId = 0;

/** @param {Work} work */
function started(work) {
  running.add(work);
  if (work.kind === 'request' && shutdown.isStopping()) tally.started(Boolean(work.late));
  return work;
}

/**
 * @param {Work} work
 * @param {State | 'running'} state
 * @param {unknown} [error]
 */
function say(work, state, error) {
  const { kind, component, late } = work;
  const status = state === 'running' ? undefined : work.status?.();
  const stack = state === 'failed' ? places.ofError(error) : state === 'cut' ? work.cutBy : undefined;
  const isVital = work.id !== undefined || state === 'failed' || state === 'cut';
  work.id ??= ++lastId;
  work.saidStream = work.isStream?.();
  const facts = { id: work.id, kind, component, name: secrets.mask(kind, work.name()), stream: work.saidStream };
  journal.write('work', { ...facts, state, late, status, error: secrets.describe(error), stack }, isVital);
}

/**
 * @param {Work} work
 * @param {State} state
 * @returns {number} How many have been lost in this way.
 */
function countLoss({ kind }, state) {
  const count = (losses.get(`${kind} ${state}`) ?? 0) + 1;
  losses.set(`${kind} ${state}`, count);
  return count;
}

/**
 * @param {Work} work
 * @param {State} state
 * @param {unknown} [error]
 */
function ended(work, state, error) {
  if (!running.delete(work)) return;
  if (work.kind === 'request' && shutdown.isStopping()) tally.ended(state, Boolean(work.late));
  if (work.id !== undefined) written -= 1;
  else if (state === 'done' || state === 'left' || !shutdown.isStopping()) return;
  else if (countLoss(work, state) > MAX_LOSSES_WRITTEN) return;
  say(work, state, error);
}

/** Brings the journal up to date. */
function sayRunning() {
  for (const work of running) {
    const state = work.peek?.();
    if (state) {
      ended(work, state);
    } else if (work.id === undefined) {
      if (written >= MAX_WRITTEN) break;
      written += 1;
      say(work, 'running');
    } else if (work.isStream?.() && !work.saidStream) {
      say(work, 'running');
    }
  }
}

/** The same, for all of them. */
function sayAll() {
  for (const work of running) {
    const state = work.peek?.();
    if (state) ended(work, state);
  }
  sayRunning();
  // Requests beyond the limit are still counted.
  const isLeftOut = [...running].some(({ kind, id }) => kind === 'job' && id === undefined);
  if (isLeftOut) role.unobserved('some jobs', 'limit', MAX_WRITTEN);
  tally.say();
}

function prepare() {
  shutdown.on('enter', 'work', () => {
    for (const work of running) if (work.kind === 'request') tally.started(false);
    sayAll();
  });
  shutdown.on('look', 'work', sayAll);
  shutdown.on('leave', 'work', sayAll);
}

module.exports = {
  prepare,
  started,
  ended,
  sayRunning,
  sayAll,
  any: () => running.size > 0,
  /** @param {Work} [work] */
  isRunning: (work) => work !== undefined && running.has(work),
};

'use strict';
// Joins waits into chains, which the journal calls threads, and writes them while a shutdown is slow.

const { telemetry } = require('../injected/names');
const awaits = require('./awaits');
const journal = require('./journal');
const places = require('./places');
const { unobserved } = require('./role');
const shutdown = require('./shutdown');
const stack = require('./stack');
const work = require('./work');

/**
 * @typedef {import('./awaits').Wait} Wait
 * @typedef {{ innermost: Wait, waits: Wait[], count: number }} Chain `waits` holds it and those that wait for it.
 * @typedef {'cleanup' | 'work' | 'background'} Role
 */

const MAX_COMPARED = 200;
const MAX_BYTES = 24 << 10;
const ROLES = ['cleanup', 'work', 'background'];
const FIRST_LOOK = 2;

let looks = 0;
let nextLook = FIRST_LOOK;
let lastSaid = '[]';

/**
 * How many of the inner wait's calls lie in a function whose result the outer one awaits, from before the shutdown.
 * @param {Wait} outer
 * @param {Wait} inner
 */
function callsWithin(outer, inner) {
  if (!outer.context.isCleanup || inner.context.isCleanup) return 0;
  return inner.calls.findIndex((call) => outer.functions.some((awaited) => stack.isSameFunction(awaited, call))) + 1;
}

/**
 * @param {Wait} outer
 * @param {Wait} inner
 */
function waitsFor(outer, inner) {
  if (outer === inner || outer.isRaced !== inner.isRaced) return false;
  return awaits.leadsTo(outer, inner.calls.slice(1)) || callsWithin(outer, inner) > 0;
}

/** @param {Chain} chain */
function callsOf({ innermost, waits }) {
  const outer = waits.find((wait) => callsWithin(wait, innermost) > 0);
  return outer ? [...innermost.calls.slice(0, callsWithin(outer, innermost)), ...outer.calls] : innermost.calls;
}

/**
 * @param {Wait[]} waits
 * @returns {Chain[]}
 */
function chains(waits) {
  /** @type {Map<string, { wait: Wait, count: number }>} */
  const alike = new Map();
  for (const wait of waits.toSorted((a, b) => Number(!a.context.isCleanup) - Number(!b.context.isCleanup))) {
    const key = `${wait.isAwait} ${wait.context.owner} ${wait.context.step} ${wait.calls.map(({ file, line }) => file + line)}`;
    const known = alike.get(key);
    if (known) known.count += 1;
    else if (alike.size < MAX_COMPARED) alike.set(key, { wait, count: 1 });
    // A step that is cut shows without its awaits.
    else if (wait.context.isCleanup && !wait.context.step) unobserved('some waiting clean-up', 'limit', MAX_COMPARED);
  }
  const distinct = [...alike.values()].map(({ wait }) => wait);
  const innermost = [...alike.values()].filter(({ wait }) => !distinct.some((inner) => waitsFor(wait, inner)));
  return innermost.map(({ wait, count }) => {
    return { innermost: wait, waits: [wait, ...distinct.filter((outer) => waitsFor(outer, wait))], count };
  });
}

/** @param {string} [name] */
function isTelemetry(name = '') {
  return telemetry.some((known) => (known.endsWith('/') ? name.startsWith(known) : name === known));
}

/**
 * The telemetry package whose flush a chain is. Such packages also wrap the app's own calls, which are none.
 * @param {Chain} chain
 */
function flushOf({ waits }) {
  const waiting = waits.map(({ calls }) => calls[0]);
  const flush = waiting.find(
    ({ file, name = '' }) => isTelemetry(places.packageOf(file)) && /flush|shutdown|close/i.test(name),
  );
  return flush && places.packageOf(flush.file);
}

/**
 * @param {Chain} chain
 * @returns {Role}
 */
function roleOf({ innermost, waits }) {
  if (innermost.isRaced) return 'background';
  if (waits.some(({ context }) => context.isCleanup)) return 'cleanup';
  return work.isRunning(innermost.context.work) ? 'work' : 'background';
}

/**
 * @param {Chain} chain
 * @param {Role} [role]
 */
function describe(chain, role = roleOf(chain)) {
  const { innermost, waits, count } = chain;
  const { owner, step } = (waits.find(({ context }) => context.isCleanup) ?? innermost).context;
  const id = role === 'work' ? innermost.context.work?.id : undefined;
  return {
    role,
    step,
    owner,
    work: id,
    state: 'waiting',
    package: flushOf(chain),
    count,
    frames: places.frames(callsOf(chain)),
  };
}

/**
 * The most telling threads, as many as fit in a line.
 * @param {ReturnType<typeof describe>[]} threads
 */
function mostTelling(threads) {
  /** @param {ReturnType<typeof describe>} thread */
  const ownFrames = ({ frames }) => frames.filter(({ library }) => !library).length;
  // Background code that no listener started has nothing to do with the shutdown.
  const telling = threads.filter(({ role, owner }) => role !== 'background' || owner !== undefined);
  telling.sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role) || ownFrames(b) - ownFrames(a));
  let bytes = 0;
  return telling.filter((thread) => (bytes += Buffer.byteLength(JSON.stringify(thread))) <= MAX_BYTES);
}

/** @param {number} step */
function framesOf(step) {
  const inStep = awaits.pending().filter(({ context }) => context.step === step);
  return mostTelling(chains(inStep).map((chain) => describe(chain)))[0]?.frames;
}

function sayIfChanged() {
  if (++looks < nextLook) return;
  // Every look at first, then every second, and later more seldom still.
  nextLook = looks + Math.min(Math.ceil(looks / 8), 4 + (looks >> 6));
  const threads = mostTelling(chains(awaits.pending()).map((chain) => describe(chain)));
  const text = JSON.stringify(threads);
  if (text !== lastSaid) journal.write('stacks', { source: 'probe', threads });
  lastSaid = text;
}

function prepare() {
  shutdown.on('look', 'awaits', sayIfChanged);
}

module.exports = { prepare, chains, flushOf, roleOf, describe, mostTelling, framesOf };

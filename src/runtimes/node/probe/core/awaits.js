'use strict';
// Knows where code is waiting. Node cannot be asked for that, so a stack is taken at each `await` and `then`.

const context = require('./context');
const makers = require('./makers');
const role = require('./role');
const settle = require('./settle');
const shutdown = require('./shutdown');
const stack = require('./stack');
const tracing = require('./tracing');

/**
 * @typedef {object} Wait
 * @property {import('./stack').Call[]} calls The waiting line first.
 * @property {import('./context').Context} context
 * @property {WeakRef<Promise<unknown>>} awaited
 * @property {import('./stack').Call[]} functions The async functions whose results it waits for, where that is known.
 * @property {boolean} isAwait Otherwise it is a `then`.
 * @property {boolean} isRaced It may have lost a `Promise.race`, and nobody waits for a loser.
 * @property {number} [millis] The length of the timer that it waits for.
 */

const DEPTH = 32;
const MAX_WAITS = 2000;
// A stack costs some 25 microseconds.
const STACKS_AT_FIRST = 200 * tracing.SCALE;
const STACKS_PER_LOOK = 30 * tracing.SCALE;
// Once those are used up, this many more go to lines that are not in a loop.
const RESERVE = 300 * tracing.SCALE;
const LOOP_ROUNDS = 3;

/** @type {Map<Promise<unknown>, Wait>} By the promise that Node makes for the wait. */
const waits = new Map();
/** @type {Map<string, number>} How often code has gone on from each line. */
const rounds = new Map();
/** @type {Wait | undefined} The wait whose code is running. */
let resumed;
/** @type {{ millis: number, calls: import('./stack').Call[] } | undefined} */
let lastTimer;
let stacksLeft = STACKS_AT_FIRST;
let isOutsideLoop = true;

/**
 * Whether `calls` pass through the expression that a wait waits for. That may span several lines.
 * @param {Wait} wait
 * @param {import('./stack').Call[]} calls
 */
function leadsTo({ calls: [waiting] }, calls) {
  return calls.some((call) => stack.isSameFunction(call, waiting) && call.line >= waiting.line);
}

/** @param {import('./stack').Call} [caller] The function that has called `Promise.race`. */
function markRaced(caller) {
  for (const wait of waits.values()) {
    wait.isRaced ||= wait.calls.some((call) => caller && stack.isSameFunction(call, caller));
  }
}

/** @param {import('./context').Context} around */
function hasRoom({ isCleanup }) {
  if (!isCleanup) return stacksLeft > 0 && waits.size < MAX_WAITS;
  if (waits.size >= 2 * MAX_WAITS) return leaveOut(2 * MAX_WAITS);
  // A loop's first rounds have been seen.
  if (!isOutsideLoop) return stacksLeft > 0;
  return stacksLeft > -RESERVE || leaveOut(STACKS_AT_FIRST + RESERVE);
}

/** @param {number} limit */
function leaveOut(limit) {
  role.unobserved('some awaits of the clean-up', 'limit', limit);
  return false;
}

/**
 * @param {Promise<unknown>} promise
 * @param {Promise<unknown>} [parent]
 */
function made(promise, parent) {
  if (!parent && shutdown.isRehearsal && stacksLeft > 0) {
    stacksLeft -= 0.5;
    makers.noteMade(promise, tracing.onPromise);
  }
  if (!parent) return;
  const wrapper = waits.get(parent);
  // To await what is no promise, V8 first wraps it in one, from the same line.
  if (wrapper?.isAwait)
    return void waits.set(promise, { ...wrapper, awaited: new WeakRef(parent), functions: [] }).delete(parent);

  const around = context.current();
  if (!around.isCleanup && !shutdown.isRehearsal) return;
  if (!hasRoom(around)) return;
  stacksLeft -= 1;

  const { builtins, calls } = stack.captureInHook(DEPTH, tracing.onPromise);
  makers.noteDerived(promise, parent, builtins);
  if (builtins.includes('race') || builtins.includes('any')) return markRaced(calls[0]);
  const isAwait = builtins.length === 0;
  if (calls.length === 0 || builtins.some((name) => !['then', 'catch', 'finally'].includes(name))) return;
  /** @type {Wait} */
  const wait = {
    calls,
    context: around,
    awaited: new WeakRef(parent),
    functions: makers.of(parent),
    isAwait,
    isRaced: resumed?.isRaced ?? false,
  };
  if (lastTimer && leadsTo(wait, lastTimer.calls)) wait.millis = lastTimer.millis;
  lastTimer = undefined;
  waits.set(promise, wait);
}

/** @param {Promise<unknown>} promise */
function resuming(promise) {
  resumed = waits.get(promise);
  isOutsideLoop = false;
  if (!resumed) return;
  waits.delete(promise);
  if (!resumed.context.isCleanup) return;
  context.resumeIn(resumed.context);
  const line = `${resumed.calls[0].file}:${resumed.calls[0].line}`;
  rounds.set(line, (rounds.get(line) ?? 0) + 1);
  isOutsideLoop = Number(rounds.get(line)) <= LOOP_ROUNDS;
}

function forgetResumed() {
  resumed = undefined;
  context.resumeIn(undefined);
  isOutsideLoop = true;
}

/** The waits that have not ended, oldest first. */
function pending() {
  // While the hooks were paused, a wait may have ended unseen.
  if (tracing.hasPaused()) for (const promise of waits.keys()) if (!settle.isPending(promise)) waits.delete(promise);
  return [...waits.values()];
}

/**
 * Whether what a wait is for has settled already.
 * @param {Wait} wait
 */
function isOver(wait) {
  const awaited = wait.awaited.deref();
  return awaited !== undefined && !settle.isPending(awaited);
}

function refill() {
  stacksLeft = Math.min(stacksLeft + STACKS_PER_LOOK, STACKS_AT_FIRST);
}

function prepare() {
  tracing.observe({
    made,
    resuming,
    resumed: forgetResumed,
    paused: forgetResumed,
    settling: (promise) => void waits.delete(promise),
  });
  shutdown.on('enter', 'awaits', () => void (stacksLeft = STACKS_AT_FIRST));
  shutdown.on('look', 'awaits', refill);
}

module.exports = {
  prepare,
  pending,
  isOver,
  leadsTo,
  refill,
  /** Where the running code had been waiting, if it has just gone on from an `await` or a `then`. */
  resumedFrom: () => resumed?.calls,
  /** @param {typeof lastTimer} timer One that was set just now. */
  noteTimer: (timer) => void (lastTimer = timer),
};

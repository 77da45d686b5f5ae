'use strict';
// Names the timers and worker threads that keep the process alive, with where each was made.

const awaits = require('../core/awaits');
const context = require('../core/context');
const holders = require('../core/holders');
const leaving = require('../core/leaving');
const places = require('../core/places');
const role = require('../core/role');
const stack = require('../core/stack');
const tracing = require('../core/tracing');
const { WeakTable } = require('../core/weak');

/** @typedef {{ calls: import('../core/stack').Call[], owner?: number, late: boolean }} Origin */

const MAX_REMEMBERED = 512;
const DEPTH = 20;
// A longer timer is taken to be a watchdog, and so is one that a listener sets before it returns.
const MAX_PAUSE_MS = 5000;

/** @type {WeakTable<any, Origin>} */
const origins = new WeakTable((made) => made._destroyed || made.threadId === -1);
let refused = 0;

/** @param {any} made A timer or a worker thread. */
function remember(made) {
  const { owner, isCleanup } = context.current();
  const limit = MAX_REMEMBERED * (isCleanup ? 2 : 1);
  // Now and then a full table is searched for timers that have ended.
  if (origins.size >= limit && (++refused % MAX_REMEMBERED > 0 || origins.keys().length >= limit)) {
    if (isCleanup) role.unobserved('some timers of the clean-up', 'limit', limit);
    return;
  }
  if (origins.has(made)) return;
  origins.add(made, { calls: stack.capture(DEPTH), owner, late: owner !== undefined && !context.isInListenerCall() });
}

/**
 * Timeouts are too many to follow while the app serves, so only those that the async hooks report are noted.
 * @param {any} timer
 */
function onTimer(timer) {
  // A stack costs as much as some thirty promises.
  tracing.spend(30);
  remember(timer);
  const calls = origins.get(timer)?.calls;
  if (calls) awaits.noteTimer({ millis: timer._idleTimeout, calls });
}

/** Where the timer was set whose callback is running. */
function originOfRunning() {
  return origins.get(require('node:async_hooks').executionAsyncResource())?.calls;
}

/** @param {any} timer */
function callbackOf({ _onTimeout: callback }) {
  const name = Object.getOwnPropertyDescriptor(Object(callback), 'name')?.value;
  return (typeof name === 'string' && name.replace(/^bound ?/, '')) || undefined;
}

/** @param {any} worker It has no `hasRef` of its own. */
function handleOf(worker) {
  const key = Object.getOwnPropertySymbols(worker).find((symbol) => symbol.description === 'kHandle');
  return key && worker[key];
}

/** @type {import('../core/holders').Finder} */
function holding() {
  /** @type {import('../core/holders').Holder[]} */
  const found = [];
  for (const made of origins.keys()) {
    if (!('threadId' in made ? handleOf(made) : made)?.hasRef()) continue;
    const { calls, owner } = /** @type {Origin} */ (origins.get(made));
    const at = places.line(calls);
    if ('threadId' in made) found.push({ kind: 'thread', at });
    else
      found.push({
        kind: made._repeat ? 'interval' : 'timer',
        millis: Math.round(made._idleTimeout),
        function: callbackOf(made),
        at,
        owner,
      });
  }
  const named = found.filter(({ kind }) => kind !== 'thread').length;
  const active = process.getActiveResourcesInfo().filter((type) => type === 'Timeout').length;
  return active > named ? [...found, { kind: 'timer' }] : found;
}

/** The listeners whose clean-up is to go on after a timer. */
function waiting() {
  /** @param {any} timer */
  const isPause = (timer) => origins.get(timer)?.late && !timer._repeat && timer._idleTimeout < MAX_PAUSE_MS;
  const pauses = origins.keys().filter((timer) => isPause(timer) && timer.hasRef());
  return [...new Set(pauses.map((timer) => origins.get(timer)?.owner))];
}

function prepare() {
  tracing.observe({ timer: onTimer });
  holders.register(holding);
  leaving.register(() => ({ waiting: waiting() }));
}

module.exports = { remember, prepare, originOfRunning };

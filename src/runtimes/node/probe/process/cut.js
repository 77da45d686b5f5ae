'use strict';
// Finds the waiting code that an exit cuts. Much that waits at an exit is no clean-up, and is written as background:
// a watchdog, the loser of a race, and the very code that asked for the exit.

const timers = require('../adapters/timers');
const awaits = require('../core/awaits');
const context = require('../core/context');
const journal = require('../core/journal');
const leaving = require('../core/leaving');
const places = require('../core/places');
const shutdown = require('../core/shutdown');
const threads = require('../core/threads');
const handlers = require('./handlers');
const sleepers = require('./sleepers');

/**
 * How the exiting code came to run. Nothing in a callback that the probe did not see handed over.
 * @param {import('../core/leaving').Ending} ending
 */
function originOf({ how }) {
  if (how === 'idle' || context.isInListenerCall()) return [];
  return context.handedOverAt() ?? awaits.resumedFrom() ?? timers.originOfRunning();
}

/**
 * @param {import('../core/threads').Chain} chain
 * @param {boolean} mayAwaitExit Whether code may be waiting for the very callback that exits.
 * @param {number} [owner] The listener that exits.
 */
function isCleanup(chain, mayAwaitExit, owner) {
  const { innermost, waits } = chain;
  if (threads.flushOf(chain)) return true;
  if (awaits.isOver(innermost)) return false;
  // An app need not wait for a library's close, nor for a `then` that only logs.
  const own = waits.find(
    ({ isAwait, calls, context }) => isAwait && context.isCleanup && !places.packageOf(calls[0].file),
  );
  if (!own || handlers.hasJoined(own.context.owner)) return false;
  if (innermost.millis !== undefined) return !sleepers.isIdle(innermost);
  return !mayAwaitExit || (owner !== undefined && owner !== own.context.owner);
}

/**
 * Writes which listeners do nothing but wait to give up.
 * @param {import('../core/threads').Chain[]} chains
 */
function sayWatchdogs(chains) {
  /** @type {Map<number, boolean>} */
  const onlyWatches = new Map();
  for (const { innermost } of chains) {
    const { owner } = innermost.context;
    if (owner !== undefined) onlyWatches.set(owner, (onlyWatches.get(owner) ?? true) && sleepers.isWatchdog(innermost));
  }
  for (const [owner, watchdog] of onlyWatches) if (watchdog) journal.write('handler', { owner, watchdog }, true);
}

/** @param {import('../core/leaving').Ending} ending */
function find(ending) {
  if (!shutdown.isStopping()) return {};
  const origin = originOf(ending);
  const exiting = [...ending.calls, ...(origin ?? [])];
  const chains = threads.chains(awaits.pending().filter((wait) => !awaits.leadsTo(wait, exiting)));
  sayWatchdogs(chains);
  const cut = chains.map((chain) => {
    const role = threads.roleOf(chain);
    const isExcused = role === 'cleanup' && (ending.how === 'crash' || !isCleanup(chain, !origin, ending.owner));
    return threads.describe(chain, isExcused ? 'background' : role);
  });
  return { cut: threads.mostTelling(cut) };
}

function prepare() {
  leaving.register(find);
}

module.exports = { prepare };

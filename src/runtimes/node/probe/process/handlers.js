'use strict';
// Runs the signal listeners, and tells one that works from one that only waits for another.

const context = require('../core/context');
const journal = require('../core/journal');
const { safely } = require('../core/patch');
const places = require('../core/places');
const secrets = require('../core/secrets');
const settle = require('../core/settle');
const tracing = require('../core/tracing');

/** @type {WeakMap<Promise<unknown>, number>} The listener that made each promise. */
const makers = new WeakMap();
/** @type {Set<number | undefined>} */
const joined = new Set();
let hasSeveral = false;

/**
 * Calls a listener, and writes when it starts and when it has finished.
 * @param {number | undefined} owner
 * @param {() => unknown} call
 */
function runAs(owner, call) {
  if (owner === undefined) return call();
  journal.write('handler', { owner });
  safely('signal listeners', () => context.afterSignal(hasSeveral ? undefined : owner));
  /** @type {import('../core/settle').Observer} */
  const done = (failure) => {
    const error = failure && secrets.describe(failure.error);
    journal.write('handler', { owner, done: true, error, stack: failure && places.ofError(failure.error) }, true);
  };
  let result;
  try {
    return (result = context.runListener(owner, call));
  } finally {
    // What a listener throws is an uncaught error, which `leaving` tells of.
    const promise = result instanceof Promise ? result : undefined;
    safely('signal listeners', () => settle.whenSettled(promise, done));
  }
}

function prepare() {
  tracing.observe({
    /** Notes each listener that waits for a promise which another made, as when both share one clean-up. */
    made(promise, awaited) {
      const owner = hasSeveral ? context.current().owner : undefined;
      if (owner === undefined) return;
      makers.set(promise, owner);
      if (!awaited || (makers.get(awaited) ?? owner) === owner || joined.has(owner)) return;
      joined.add(owner);
      journal.write('handler', { owner, joined: true });
    },
  });
}

module.exports = {
  prepare,
  runAs,
  watchJoins: () => void (hasSeveral = true),
  /** @param {number} [owner] */
  hasJoined: (owner) => joined.has(owner),
};

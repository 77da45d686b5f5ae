'use strict';
// Runs the signal listeners, and tells one that works from one that only waits for another.

const context = require('../core/context');
const journal = require('../core/journal');
const { safely } = require('../core/patch');
const settle = require('../core/settle');

/** @type {Function | undefined} */
let joinHook;

/**
 * Calls a listener, and writes when it starts and when it has finished.
 * @param {number | undefined} owner
 * @param {() => unknown} call
 */
function runAs(owner, call) {
  if (owner === undefined) return call();
  journal.write('handler', { owner });
  const done = () => journal.write('handler', { owner, done: true });
  let result;
  try {
    return (result = context.runListener(owner, call));
  } finally {
    const promise = result instanceof Promise ? result : undefined;
    safely('a signal listener', () => (promise ? settle.whenSettled(promise, done) : done()));
  }
}

/** Notes each listener that waits for a promise which another made, as when both share one clean-up. */
function watchJoins() {
  /** @type {WeakMap<Promise<unknown>, number>} */
  const makers = new WeakMap();
  const joined = new Set();
  joinHook ??= require('node:v8').promiseHooks.onInit((promise, awaited) => {
    const { owner } = context.current();
    if (owner === undefined) return;
    makers.set(promise, owner);
    if ((makers.get(awaited) ?? owner) === owner || joined.has(owner)) return;
    joined.add(owner);
    journal.write('handler', { owner, joined: true });
  });
}

module.exports = { runAs, watchJoins };

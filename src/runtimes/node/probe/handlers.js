'use strict';
// Runs the signal listeners, and tells one that works from one that only waits for another.

const context = require('./context');
const journal = require('./journal');
const { safely } = require('./patch');

let calling = false;
/** @type {Function | undefined} */
let joinHook;

/**
 * Calls a listener so that all it starts can be traced back to it.
 * @param {number | undefined} owner
 * @param {() => unknown} call
 */
function runAs(owner, call) {
  if (owner === undefined) return call();
  journal.write('handler', { owner });
  const done = () => journal.write('handler', { owner, done: true });
  let result;
  calling = true;
  try {
    return (result = context.run({ owner }, call));
  } finally {
    calling = false;
    const promise = result instanceof Promise ? result : undefined;
    safely('a signal listener', () => (promise ? require('./settle').whenSettled(promise, done) : done()));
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

module.exports = { runAs, watchJoins, isCalling: () => calling };

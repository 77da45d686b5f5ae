'use strict';
// Knows which async function each promise is the result of, in a rehearsal.
//
// Clean-up often awaits a job or a loop that has been running since before the signal. No stack leads from one to the
// other, but this does.

const stack = require('./stack');

/** @typedef {import('./stack').Call} Call */

const MAX_GATHERED = 20;

/** @type {WeakMap<Promise<unknown>, Call[]>} */
const makers = new WeakMap();
/** @type {Call[]} Those of the promises that the latest `Promise.all` was given. */
let gathered = [];

/**
 * @param {Promise<unknown>} promise One that waits for no other.
 * @param {Function} hook
 */
function noteMade(promise, hook) {
  const { builtins, calls } = stack.captureInHook(3, hook);
  if (builtins.length === 0 && calls.length > 0) makers.set(promise, [calls[0]]);
  if (builtins.includes('all') || builtins.includes('allSettled')) makers.set(promise, (gathered = []));
}

/**
 * @param {Promise<unknown>} promise
 * @param {Promise<unknown>} parent What it waits for.
 * @param {string[]} builtins Those that made it.
 */
function noteDerived(promise, parent, builtins) {
  const functions = makers.get(parent);
  if (!functions) return;
  if (!builtins.includes('all') && !builtins.includes('allSettled')) makers.set(promise, functions);
  else if (gathered.length < MAX_GATHERED) gathered.push(...functions);
}

module.exports = {
  noteMade,
  noteDerived,
  /** @param {Promise<unknown>} promise */
  of: (promise) => makers.get(promise) ?? [],
};

'use strict';
// Follows which signal listener and which step the running code belongs to. Off while the app is simply serving.

const { safely, wrapped } = require('./patch');

/**
 * @typedef {object} Context
 * @property {number} [owner] The listener.
 * @property {number} [step]
 * @property {string} [path] The names of the steps around the code.
 * @property {boolean} [closing] The step is a library's close.
 */

/** @type {import('node:async_hooks').AsyncLocalStorage<Context> | undefined} */
let storage;
let inListenerCall = false;

/** @returns {Context} Empty where the trail is lost. */
function current() {
  return storage?.getStore() ?? {};
}

/**
 * @template T
 * @param {Context} context
 * @param {() => T} action
 */
function run(context, action) {
  storage ??= new (require('node:async_hooks').AsyncLocalStorage)();
  return storage.run(context, action);
}

/**
 * Calls a signal listener so that all it starts can be traced back to it.
 * @param {number} owner
 * @param {() => unknown} call
 */
function runListener(owner, call) {
  inListenerCall = true;
  try {
    return run({ owner }, call);
  } finally {
    inListenerCall = false;
  }
}

/**
 * Has a callback run where it was handed over, not where it is called from.
 * @param {import('./patch').AnyFunction} callback
 * @param {(args: any[]) => void} [observer] Is told of each call first.
 */
function bind(callback, observer) {
  const caller = current();
  return wrapped(callback, (original, self, args) => {
    safely('callbacks', () => observer?.(args));
    return run(caller, () => Reflect.apply(original, self, args));
  });
}

module.exports = { current, run, runListener, bind, isInListenerCall: () => inListenerCall };

'use strict';
// Follows which signal listener and which step the running code belongs to. Off while the app is simply serving.

/** @typedef {{ owner?: number, step?: number, path?: string, closing?: boolean }} Context */

/** @type {import('node:async_hooks').AsyncLocalStorage<Context> | undefined} */
let storage;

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

/** Switches the async hooks off again, as after a reload. */
function release() {
  storage?.disable();
}

module.exports = { current, run, release };

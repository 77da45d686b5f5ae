'use strict';
// Learns how a promise ends without touching it. A handler of ours would hide an unhandled rejection, and a derived
// promise would change the order of the app's microtasks.

const { around, safely } = require('./patch');
const shutdown = require('./shutdown');

/** @typedef {(failure?: { error: unknown }) => void} Observer */

const later = queueMicrotask;

/** @type {Map<Promise<unknown>, Observer[]>} */
const watched = new Map();
/** @type {Function | undefined} */
let stopHook;

/**
 * Only `inspect` can read a promise's state from outside.
 * @param {Promise<unknown>} promise
 * @param {number} depth
 */
function show(promise, depth) {
  const limits = { maxArrayLength: 0, maxStringLength: 4096, breakLength: Infinity };
  const options = { colors: false, customInspect: false, showProxy: true, ...limits };
  const text = require('node:util').inspect(promise, { depth, ...options });
  return text.slice(text.indexOf('{') + 1).trimStart();
}

/**
 * The message of what a promise was rejected with, without its stack or properties.
 * @param {Promise<unknown>} promise
 */
function reason(promise) {
  const text = show(promise, 1).slice('<rejected> '.length);
  const quoted = /^(['"`])(.*?)(?<!\\)\1/s.exec(text);
  if (quoted) return quoted[2];
  const message = /^(.*?)\n\s+at /s.exec(text) ?? /^\[(\w*Error.*?)\]/s.exec(text);
  return message && !/^(?:\w+ )?[{[]/.test(text) ? message[1].replace(/^Error: /, '') : undefined;
}

/** @param {Promise<unknown>} promise */
function look(promise) {
  const observers = watched.get(promise);
  const state = observers && show(promise, 0);
  if (!observers || state?.startsWith('<pending>')) return;
  watched.delete(promise);
  if (watched.size === 0) stopHook = void stopHook?.();
  const failure = state?.startsWith('<rejected>') ? { error: reason(promise) } : undefined;
  for (const observer of observers) observer(failure);
}

/** @param {Promise<unknown>} promise */
function onSettled(promise) {
  // The hook runs just before the state changes. This microtask is queued ahead of the promise's own reactions.
  if (watched.has(promise)) later(() => safely('a promise', () => look(promise)));
}

/**
 * Calling `then` may start the work of a lazy thenable, so this waits for the app to call it.
 * @param {any} thenable
 * @param {Observer} observer
 */
function follow(thenable, observer) {
  if (!Object.isExtensible(thenable)) return observer();
  around(thenable, 'then', (then, self, [resolved, rejected]) => {
    /** @param {unknown} value */
    const onResolved = (value) => {
      safely('a promise', () => observer());
      return typeof resolved === 'function' ? resolved(value) : value;
    };
    /** @param {unknown} error */
    const onRejected = (error) => {
      safely('a promise', () => observer({ error }));
      if (typeof rejected === 'function') return rejected(error);
      throw error;
    };
    return then.call(self, onResolved, onRejected);
  });
}

/**
 * Calls `observer` when `value` has settled: at once, if it is no promise.
 * @param {any} value
 * @param {Observer} observer
 */
function whenSettled(value, observer) {
  if (typeof value?.then !== 'function') return observer();
  if (!require('node:util').types.isPromise(value)) return follow(value, observer);
  watched.set(value, [...(watched.get(value) ?? []), observer]);
  look(value);
  if (watched.size > 0) stopHook ??= require('node:v8').promiseHooks.onSettled(onSettled);
}

/** Catches up on promises that settled in this very tick. */
function catchUp() {
  for (const promise of [...watched.keys()]) look(promise);
}

shutdown.on('leave', 'promises', catchUp);

module.exports = { whenSettled };

'use strict';
// Learns how a promise ends without changing what the app sees. A handler of ours would hide an unhandled rejection,
// so one is added only once the app is seen to add its own. Any other promise is looked at from outside.

const { around, safely } = require('./patch');
const shutdown = require('./shutdown');
const tracing = require('./tracing');

/** @typedef {(failure?: { error: unknown }) => void} Observer */

const later = queueMicrotask;
const { then } = Promise.prototype;

/** @type {Map<Promise<unknown>, Observer[]>} */
const watched = new Map();
/** @type {Set<Promise<unknown>>} Those of them that were given to us in this very turn. */
const fresh = new Set();
/** @type {WeakSet<Promise<unknown>>} Those that have a handler of ours. */
const handled = new WeakSet();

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
 * The message and stack of what a promise was rejected with, without its properties.
 * @param {Promise<unknown>} promise
 */
function reason(promise) {
  const text = show(promise, 1).slice('<rejected> '.length);
  const quoted = /^(['"`])(.*?)(?<!\\)\1/s.exec(text);
  if (quoted) return quoted[2];
  const [, message, stack] = /^(.*?)((?:\n +at [^\n]*?(?=(?: \{|,)?$))+)/ms.exec(text) ?? [];
  if (!message || /^(?:\w+ )?[{[]/.test(text)) return undefined;
  return { message: message.replace(/^Error: /, ''), stack };
}

/** @param {Promise<unknown>} promise */
function look(promise) {
  const observers = watched.get(promise);
  const state = observers && show(promise, 0);
  if (!observers || state?.startsWith('<pending>')) return;
  watched.delete(promise);
  const failure = state?.startsWith('<rejected>') ? { error: reason(promise) } : undefined;
  for (const observer of observers) observer(failure);
}

/**
 * Follows a promise by a handler, which runs ahead of the app's and needs no hooks.
 * @param {Promise<unknown>} promise
 */
function handle(promise) {
  if (Object.getPrototypeOf(promise) !== Promise.prototype) return;
  /** @type {Observer} */
  const tell = (failure) => {
    const untold = watched.get(promise) ?? [];
    watched.delete(promise);
    handled.delete(promise);
    for (const observer of untold) safely('promises', () => observer(failure));
  };
  handled.add(promise);
  then.call(
    promise,
    () => tell(),
    (error) => tell({ error }),
  );
}

/** @param {Promise<unknown>} promise */
function settling(promise) {
  // The hook runs just before the state changes. This microtask is queued ahead of the promise's own reactions.
  if (watched.has(promise) && !handled.has(promise)) later(() => safely('promises', () => look(promise)));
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
      safely('promises', () => observer());
      return typeof resolved === 'function' ? resolved(value) : value;
    };
    /** @param {unknown} error */
    const onRejected = (error) => {
      safely('promises', () => observer({ error }));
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
  if (watched.has(value) && !handled.has(value)) fresh.add(value);
}

/** @param {Promise<unknown>} promise */
const isPending = (promise) => show(promise, 0).startsWith('<pending>');

function prepare() {
  tracing.observe({
    // In a later turn, `parent` may also be the promise of an async function that is awaiting a plain value.
    made: (_, parent) => parent && fresh.delete(parent) && handle(parent),
    resuming: () => fresh.size > 0 && fresh.clear(),
    paused: () => fresh.clear(),
    settling,
  });
  // A promise may have settled while the hooks were paused, or in the very tick of the exit.
  shutdown.on(
    'look',
    'promises',
    () => tracing.hasPaused() && watched.forEach((_, promise) => handled.has(promise) || look(promise)),
  );
  shutdown.on('leave', 'promises', () => watched.forEach((_, promise) => look(promise)));
}

module.exports = { prepare, whenSettled, isPending };

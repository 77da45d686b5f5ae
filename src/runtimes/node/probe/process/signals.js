'use strict';
// Signals that arrive and signals that are sent.

const journal = require('../core/journal');
const { safely, wrapped } = require('../core/patch');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const ending = require('./ending');
const handlers = require('./handlers');
const listeners = require('./listeners');

/** @typedef {import('../core/patch').AnyFunction} AnyFunction */

/** @type {Set<string>} Signals that this process has sent to itself and not yet heard. */
const raised = new Set();

/** Node's own table of listeners. tsx hides its listener from the public methods. */
const table = () => /** @type {Record<string, AnyFunction | AnyFunction[]>} */ (Reflect.get(process, '_events'));

/**
 * @param {string} signal
 * @returns {boolean} Whether the signal is part of a shutdown.
 */
function hear(signal) {
  const stops = shutdown.STOP_SIGNALS.includes(signal);
  if (stops && role.isMain() && !journal.hasBegun()) journal.write('begin', { v: 1, signal });
  // A signal to the whole group may reach a cluster's worker before anyone has written `begin`.
  if (!journal.hasBegun() && !(stops && role.isMember())) return false;
  role.announce();
  journal.write('heard', { signal, own: raised.delete(signal) });
  return true;
}

/**
 * Puts stand-ins in the place of a signal's listeners. `emit` copies the list before its first call, and that call
 * puts the real ones back, so the app never sees them.
 * @param {string} signal
 * @returns {() => void} Puts them back, if that has not happened.
 */
function standIn(signal) {
  const real = table()[signal];
  /** @type {Map<Function, number>} */
  const seen = new Map();
  const standIns = [real ?? []].flat().map((listener) => {
    const nth = seen.get(listener) ?? 0;
    seen.set(listener, nth + 1);
    const facts = listeners.claimsOf(signal, listener)[nth]?.facts;
    return wrapped(listener, (original, self, args) => {
      restore();
      // tsx kills the app unless its own listener answers within 30 ms, so that one must not wait for us.
      if (facts?.package === 'tsx') return Reflect.apply(original, self, args);
      safely('the shutdown', shutdown.enter);
      return handlers.runAs(facts?.owner, () => Reflect.apply(original, self, args));
    });
  });
  // A lone listener is stored bare, and called from another line of `emit`.
  const installed = Array.isArray(real) ? standIns : standIns[0];
  const restore = () => {
    if (real && table()[signal] === installed) table()[signal] = real;
  };
  if (standIns.length > 1) safely('signal listeners', handlers.watchJoins);
  if (real) table()[signal] = installed;
  return restore;
}

/**
 * Passes a signal on to its listeners.
 * @param {string} signal
 * @param {() => boolean} emit
 */
function deliver(signal, emit) {
  const restore = safely('the signal', () => (hear(signal) ? standIn(signal) : undefined));
  try {
    return emit();
  } finally {
    restore?.();
    if (restore) safely('the shutdown', shutdown.enter);
  }
}

/**
 * Notes a signal that this process is about to send.
 * @param {number} pid
 * @param {string | number} [given]
 */
function sending(pid, given = 'SIGTERM') {
  if (given === 0) return;
  const numbers = Object.entries(require('node:os').constants.signals);
  const [signal = '', number = 0] = numbers.find((entry) => entry.includes(given)) ?? [];
  if (signal !== 'SIGKILL' && !shutdown.SIGNALS.includes(signal)) return;
  if (pid !== process.pid && pid !== 0 && pid !== -process.pid) {
    if (shutdown.isActive()) journal.write('kill', { signal, target: Math.abs(pid) });
  } else if (table()[signal] && signal !== 'SIGKILL') {
    raised.add(signal);
  } else if (process.pid !== 1) {
    // The kernel spares process 1 from a signal that it does not handle.
    ending.raising(signal, number);
  }
}

module.exports = { deliver, sending };

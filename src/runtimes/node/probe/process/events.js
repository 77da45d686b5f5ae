'use strict';
// Watches the process through `process.emit`. A signal listener of our own would remove Node's default exit.

const cluster = require('../adapters/cluster');
const { before, safely } = require('../core/patch');
const shutdown = require('../core/shutdown');
const ending = require('./ending');
const listeners = require('./listeners');
const signals = require('./signals');
const traces = require('./traces');

/**
 * @param {unknown} event
 * @param {any[]} args
 * @param {() => boolean} emit
 */
function observe(event, args, emit) {
  if (event === 'exit') return ending.aroundExit(args[0], emit);
  // Node passes a real signal's number. An app that emits the name itself does not.
  if (typeof args[1] === 'number' && shutdown.SIGNALS.includes(/** @type {string} */ (event))) {
    return signals.deliver(String(event), emit);
  }
  if (event === 'internalMessage' && args[0]?.cmd === cluster.NOTICE.cmd) safely('the shutdown', shutdown.isActive);
  if (event === 'uncaughtExceptionMonitor' || event === 'unhandledRejection') {
    safely('a stack trace', () => traces.tidy(args[0]));
  }
  if (event === 'uncaughtExceptionMonitor') safely('a crash', () => ending.threw(args[0]));
  if ((event === 'newListener' || event === 'removeListener') && shutdown.SIGNALS.includes(args[0])) {
    safely('signal listeners', () => (event === 'newListener' ? listeners.added : listeners.removed)(args[0], args[1]));
  }
  return emit();
}

function install() {
  const wrappedEarlier = Object.hasOwn(process, 'emit') ? process.emit : undefined;
  /** @type {import('../core/patch').AnyFunction} */
  function emit(...args) {
    // The inherited method is looked up each time, as node:domain replaces it.
    const proceed = () => Reflect.apply(wrappedEarlier ?? Object.getPrototypeOf(process).emit, this, args);
    return observe(args[0], args.slice(1), proceed);
  }
  Object.defineProperty(process, 'emit', { value: emit, writable: true, configurable: true });

  // Node binds `emit` when a signal gets its first listener, so those of an earlier preload must be added again.
  for (const signal of shutdown.SIGNALS) {
    const earlier = process.rawListeners(signal);
    if (earlier.length > 0) process.removeAllListeners(signal);
    for (const listener of earlier) process.on(signal, /** @type {() => void} */ (listener));
  }
  before(process, 'kill', (_, [pid, signal]) => signals.sending(Number(pid), signal));
}

module.exports = { install };

'use strict';
// Follows which signal listener, step or request the running code belongs to. Off while the app is simply serving.

const { safely, wrapped } = require('./patch');
const stack = require('./stack');
const tracing = require('./tracing');

/**
 * @typedef {object} Context
 * @property {boolean} [isCleanup] The shutdown started the code.
 * @property {number} [owner] The listener.
 * @property {number} [step]
 * @property {string} [path] The names of the steps around the code.
 * @property {boolean} [closing] The step is a library's close.
 * @property {import('./work').Work} [work]
 */

const PROMISES_PER_RUN = 300;

/** @type {import('node:async_hooks').AsyncLocalStorage<Context> | undefined} */
let storage;
/** @type {Context | undefined} That of the `run` on the stack, which outlasts a pause of the hooks. */
let entered;
/** @type {import('./stack').Call[] | undefined} Where the callback on the stack was handed over. */
let handedOver;
/** @type {Context | undefined} That of the wait whose code is running. */
let ofWait;
/** @type {Context | undefined} Set for the microtasks that follow a signal. */
let ofSignal;
let inListenerCall = false;
let hasLostTrail = false;

const opened = () => (storage ??= new (require('node:async_hooks').AsyncLocalStorage)());

/** @returns {Context} Empty where the trail is lost. */
function current() {
  return storage?.getStore() ?? entered ?? ofWait ?? ofSignal ?? {};
}

/**
 * @template T
 * @param {Context} context
 * @param {() => T} action
 */
function run(context, action) {
  const outer = entered;
  tracing.allow(PROMISES_PER_RUN);
  entered = context;
  try {
    return opened().run(context, action);
  } finally {
    entered = outer;
  }
}

/**
 * Sets the context of the event that is being emitted, and of all that its listeners start.
 * @param {Context} context
 */
function enter(context) {
  if (tracing.isOn()) opened().enterWith(context);
}

/**
 * Calls a signal listener so that all it starts can be traced back to it.
 * @param {number} owner
 * @param {() => unknown} call
 */
function runListener(owner, call) {
  inListenerCall = true;
  try {
    return run({ isCleanup: true, owner }, call);
  } finally {
    inListenerCall = false;
  }
}

/**
 * A listener may only resolve a promise that the app has awaited since start-up. The storage cannot follow that, but
 * whatever runs before the next event is that listener's doing.
 * @param {number} [owner]
 */
function afterSignal(owner) {
  ofSignal = { isCleanup: true, owner };
  queueMicrotask(() => process.nextTick(() => (ofSignal = undefined)));
}

/**
 * Has a callback run where it was handed over, not where it is called from.
 * @param {import('./patch').AnyFunction} callback
 * @param {(args: any[]) => void} [observer] Is told of each call first.
 */
function bind(callback, observer) {
  const caller = current();
  const calls = stack.capture();
  return wrapped(callback, (original, self, args) => {
    safely('callbacks', () => observer?.(args));
    const outer = handedOver;
    handedOver = calls;
    try {
      return run({ ...caller, isCleanup: true }, () => Reflect.apply(original, self, args));
    } finally {
      handedOver = outer;
    }
  });
}

function prepare() {
  tracing.observe({
    paused() {
      // From Node 24 on, the storage needs no hooks and costs nothing.
      if (!storage || !('enabled' in storage)) return;
      storage.disable();
      hasLostTrail = true;
    },
    // This enables the storage again. Code that has been waiting since before the pause still has its context.
    started: () => hasLostTrail && storage?.run({}, () => {}),
  });
}

module.exports = {
  prepare,
  current,
  run,
  enter,
  runListener,
  afterSignal,
  /** @param {Context} [context] */
  resumeIn: (context) => void (ofWait = context),
  bind,
  isInListenerCall: () => inListenerCall,
  handedOverAt: () => handedOver,
  hasLostTrail: () => hasLostTrail,
};

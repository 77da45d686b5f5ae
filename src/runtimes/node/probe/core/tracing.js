'use strict';
// Runs the hooks that see each promise and timer, within a budget.
//
// With them on, code that does little but await runs at half its speed. So they pause after a number of promises, and
// resume at the next look or step. An ordinary shutdown never reaches that number.

const { failed, safely } = require('./patch');
const shutdown = require('./shutdown');

/**
 * @typedef {object} Observer
 * @property {(promise: Promise<unknown>, parent?: Promise<unknown>) => void} [made] `parent` is what it waits for.
 * @property {(promise: Promise<unknown>) => void} [resuming] The code that waited on this promise is about to run.
 * @property {() => void} [resumed] That code has returned, or reached its next await.
 * @property {(promise: Promise<unknown>) => void} [settling]
 * @property {(timer: any) => void} [timer]
 * @property {() => void} [started]
 * @property {() => void} [paused]
 */

/** A rehearsal may spend more. */
const SCALE = shutdown.isRehearsal ? 10 : 1;
const AT_FIRST = 10_000 * SCALE;
const PER_LOOK = 1500 * SCALE;

/** @type {Observer[]} */
const observers = [];
/** @type {(() => void) | undefined} Set while the hooks are on. */
let stop;
/** @type {(promise: Promise<unknown>, parent?: Promise<unknown>) => void} */
let made;
let left = 0;
let hasPaused = false;

/**
 * Tells the observers. An error in a hook would end the process.
 * @param {keyof Observer} name
 * @returns {(first?: any, second?: any) => void}
 */
function teller(name) {
  const listeners = observers.flatMap((observer) => observer[name] ?? []);
  return (first, second) => {
    try {
      for (let index = 0; index < listeners.length; index += 1) listeners[index](first, second);
    } catch (error) {
      failed('promises', error);
    }
  };
}

function spend(promises = 1) {
  left -= promises;
  if (left > 0 || !stop) return;
  stop();
  stop = undefined;
  hasPaused = true;
  teller('paused')();
}

/**
 * @param {Promise<unknown>} promise
 * @param {Promise<unknown>} [parent]
 */
function onPromise(promise, parent) {
  made(promise, parent);
  spend();
}

function start() {
  made = teller('made');
  const timer = teller('timer');
  /** @type {(id: number, type: string, trigger: number, resource: object) => void} */
  const init = (_id, type, _trigger, resource) => {
    if (type === 'Timeout') timer(resource);
    if (type !== 'PROMISE') spend();
  };
  const resources = require('node:async_hooks').createHook({ init }).enable();
  const stopPromises = require('node:v8').promiseHooks.createHook({
    init: onPromise,
    before: teller('resuming'),
    after: teller('resumed'),
    settled: teller('settling'),
  });
  stop = () => {
    resources.disable();
    stopPromises();
  };
  teller('started')();
}

/**
 * Has the hooks on for at least this many more promises.
 * @param {number} promises
 */
function allow(promises) {
  left = Math.max(left, promises);
  if (!stop) safely('promises', start);
}

const refill = () => allow(Math.min(left + PER_LOOK, AT_FIRST));

function prepare() {
  shutdown.on('enter', 'promises', () => allow(AT_FIRST));
  shutdown.on('look', 'promises', refill);
}

module.exports = {
  prepare,
  SCALE,
  onPromise,
  allow,
  spend,
  refill,
  isOn: () => stop !== undefined,
  hasPaused: () => hasPaused,
  /** @param {Observer} observer */
  observe: (observer) => void observers.push(observer),
};

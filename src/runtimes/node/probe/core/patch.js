'use strict';
// The two things that every part of the probe needs: to wrap a function, and to fail without a trace in the app.

const role = require('./role');
const secrets = require('./secrets');

/** @typedef {(this: any, ...args: any[]) => any} AnyFunction */

/**
 * @param {string} what What goes unobserved.
 * @param {unknown} error
 */
function failed(what, error) {
  try {
    role.unobserved(what, 'failed', secrets.describe(error));
  } catch {
    // Nowhere is left to say it.
  }
}

/**
 * Runs a piece of the probe. An error is recorded and goes no further.
 * @template T
 * @param {string} what What goes unobserved if it fails.
 * @param {() => T} action
 * @returns {T | undefined}
 */
function safely(what, action) {
  try {
    return action();
  } catch (error) {
    failed(what, error);
    return undefined;
  }
}

/**
 * A function with the name, length and properties of `original`, whose calls go to `handler`.
 * @param {AnyFunction} original
 * @param {(original: AnyFunction, self: any, args: any[]) => any} handler
 * @returns {AnyFunction}
 */
function wrapped(original, handler) {
  return new Proxy(original, { apply: handler });
}

/**
 * Sends calls of a method to `handler`, and leaves the keys of `target` as they were.
 * @param {any} target
 * @param {string} name
 * @param {(original: AnyFunction, self: any, args: any[]) => any} handler
 */
function around(target, name, handler) {
  const original = target[name];
  if (typeof original !== 'function') throw new TypeError(`there is no method ${name}`);
  const enumerable = Object.getOwnPropertyDescriptor(target, name)?.enumerable ?? false;
  const value = wrapped(original, handler);
  Object.defineProperty(target, name, { value, enumerable, writable: true, configurable: true });
}

/**
 * Tells `observer` of each call of a method, just before it.
 * @param {any} target
 * @param {string} name
 * @param {(self: any, args: any[]) => void} observer
 */
function before(target, name, observer) {
  around(target, name, (original, self, args) => {
    safely(name, () => observer(self, args));
    return Reflect.apply(original, self, args);
  });
}

/** @type {unknown[]} Node drops a channel, with its subscribers, once nothing refers to it. */
const channels = [];

/**
 * Subscribes to a diagnostics channel, where an error would otherwise crash the app.
 * @param {string} name
 * @param {(message: any) => void} observer
 */
function subscribe(name, observer) {
  const channel = require('node:diagnostics_channel').channel(name);
  channel.subscribe((message) => safely(name, () => observer(message)));
  channels.push(channel);
}

module.exports = { failed, safely, wrapped, around, before, subscribe };

'use strict';
// Records that a server, worker or client is closed, and that a client is used afterwards.

const context = require('./context');
const journal = require('./journal');
const { around, before, safely } = require('./patch');
const places = require('./places');
const role = require('./role');
const shutdown = require('./shutdown');
const steps = require('./steps');
const work = require('./work');

// An app may open and close a client for each request while it drains, which must not hide its other closes.
const MAX_CLOSES_AT_A_PLACE = 1000;
const MAX_USES = 5;

/** @type {WeakSet<object>} */
const closed = new WeakSet();
/** @type {Map<string, number>} */
const closesAt = new Map();

/**
 * Writes a `close`. The first one of a resource is also a step.
 * @param {object} object
 * @param {'server' | 'worker' | 'client'} resource
 * @param {string} component
 * @param {boolean} [isOpen]
 */
function closing(object, resource, component, isOpen = !closed.has(object)) {
  const at = places.line();
  const closes = (closesAt.get(`${component} ${at}`) ?? 0) + 1;
  closesAt.set(`${component} ${at}`, closes);
  if (closes > MAX_CLOSES_AT_A_PLACE) return void role.unobserved('closes', 'limit', MAX_CLOSES_AT_A_PLACE);
  closed.add(object);
  const { owner, step: within } = context.current();
  const instance = steps.identity(object);
  const step = isOpen ? steps.start({ component, hook: 'close', instance, at }) : undefined;
  journal.write('close', { resource, component, instance, owner, within, step: step?.context.step, at });
  if (step && resource !== 'server') step.context.closing = true;
  return step;
}

/**
 * Notes that a closed client is in use, unless the shutdown's own code is using it.
 * @param {object} client
 */
function used(client) {
  if (!work.any()) return false;
  work.sayRunning();
  journal.write('use', { instance: steps.identity(client), at: places.line() });
  return true;
}

/**
 * Watches one closed client, so that open ones cost nothing.
 * @param {object} client
 * @param {string} method Every use goes through it.
 */
function watchUse(client, method) {
  let uses = 0;
  before(client, method, () => {
    const { owner, step } = context.current();
    if (owner === undefined && step === undefined && uses < MAX_USES && used(client)) uses += 1;
  });
}

/**
 * Watches a library's closing method.
 * @param {object} prototype
 * @param {string} method
 * @param {object} how
 * @param {'worker' | 'client'} how.resource
 * @param {(object: any, args: any[]) => string | undefined} how.component Nothing for a close that is not the app's.
 * @param {string} [how.usedBy] The method that every use goes through.
 * @param {(object: any) => boolean} [how.interrupts] Whether closing cuts a query short.
 */
function watchClose(prototype, method, { resource, component, usedBy, interrupts }) {
  around(prototype, method, (close, self, args) => {
    // What a library closes as part of its own close is its own business.
    const name = safely(method, () => shutdown.isStopping() && !context.current().closing && component(self, args));
    if (!name) return Reflect.apply(close, self, args);
    const step = safely(name, () => closing(self, resource, name));
    if (!step) return Reflect.apply(close, self, args);

    const takesCallback = typeof args.at(-1) === 'function';
    if (takesCallback) args.push(steps.endingBy(step, args.pop()));
    safely(name, () => interrupts?.(self) && used(self));
    const result = steps.within(step, () => Reflect.apply(close, self, args), takesCallback);
    if (usedBy) safely(name, () => watchUse(self, usedBy));
    return result;
  });
}

module.exports = { closing, watchClose };

'use strict';
// Fastify: each `onClose` hook becomes a step.

const steps = require('./steps');
const { before, safely, wrapped } = require('./patch');

/** @param {import('./patch').AnyFunction} hook */
function timed(hook) {
  const { at, package: plugin } = require('./site').site();
  const component = plugin ?? (hook.name.replace(/^bound /, '') || 'fastify');
  const spy = wrapped(hook, (original, self, args) => {
    const step = safely(component, () => {
      if (!require('./shutdown').isActive()) return undefined;
      return steps.start({ component, hook: 'onClose', instance: steps.identity(spy), at });
    });
    const takesCallback = original.length >= 2 && typeof args[1] === 'function';
    if (step && takesCallback) {
      const context = require('./context');
      const caller = context.current();
      args[1] = wrapped(args[1], (done, that, result) => {
        safely(component, () => step.end(result[0] ? { error: result[0] } : undefined));
        // The next hook starts from here, and is no child of this one.
        return context.run(caller, () => Reflect.apply(done, that, result));
      });
    }
    return steps.within(step, () => Reflect.apply(original, self, args), takesCallback);
  });
  return spy;
}

/** @param {object} fastify Plugins inherit from this instance. */
function adapt(fastify) {
  before(fastify, 'addHook', (_, args) => {
    if (args[0] === 'onClose' && typeof args[1] === 'function') args[1] = timed(args[1]);
  });
}

module.exports = { adapt };

'use strict';
// Fastify: each `onClose` hook becomes a step.

const libraries = require('../core/libraries');
const { before, safely, wrapped } = require('../core/patch');
const places = require('../core/places');
const steps = require('../core/steps');

/** @param {import('../core/patch').AnyFunction} hook */
function timed(hook) {
  const { at, package: plugin } = places.site();
  const component = plugin ?? (hook.name.replace(/^bound /, '') || 'fastify');
  const spy = wrapped(hook, (original, self, args) => {
    const step = safely(component, () =>
      steps.start({ component, hook: 'onClose', instance: steps.identity(spy), at }),
    );
    const takesCallback = original.length >= 2 && typeof args[1] === 'function';
    if (step && takesCallback) args[1] = steps.endingBy(step, args[1]);
    return steps.within(step, () => Reflect.apply(original, self, args), takesCallback);
  });
  return spy;
}

/** @param {any} fastify Plugins inherit from this instance. */
function adapt(fastify) {
  if (!libraries.isKnown('fastify', fastify.version, [4, 5])) return;
  before(fastify, 'addHook', (_, args) => {
    if (args[0] === 'onClose' && typeof args[1] === 'function') args[1] = timed(args[1]);
  });
}

module.exports = { adapt };

'use strict';
// Copy this file into your app. It has no dependencies, and does nothing where lastgasp is absent.

/**
 * @typedef {object} StepOptions
 * @property {number} [timeout] Seconds that the step may take. A step that takes longer is reported, not stopped.
 * @property {string | number | object} [instance] Tells apart several things of one name, such as a pool's workers.
 */

/**
 * Times a dispose. A step that starts inside another is its child.
 * @template T
 * @param {string} name The component. It becomes a metric label, so keep ids out of it.
 * @param {StepOptions} options
 * @param {() => T} dispose
 * @returns {T} Whatever `dispose` returns or throws, untouched.
 */
function step(name, options, dispose) {
  const probe = Reflect.get(globalThis, Symbol.for('lastgasp'));
  return probe ? probe.step(name, options, dispose) : dispose();
}

module.exports = { step };

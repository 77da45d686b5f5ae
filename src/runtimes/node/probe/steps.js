'use strict';
// Times a dispose: a hand-written one, a framework's hook or a library's close.

const { safely } = require('./patch');

/**
 * @typedef {object} Description
 * @property {string} component
 * @property {string} [hook]
 * @property {string | number} [instance]
 * @property {number} [timeout]
 * @property {string} [at]
 *
 * @typedef {object} OpenStep
 * @property {import('./context').Context} context What runs inside the step belongs here.
 * @property {import('./settle').Observer} end
 */

const clock = process.hrtime.bigint;

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
let lastId = 0;
let open = 0;

/** @param {object} object */
function identity(object) {
  if (!identities.has(object)) identities.set(object, ++lastId);
  return identities.get(object);
}

/**
 * Writes a step's `start`.
 * @param {Description} description
 * @returns {OpenStep | undefined} Nothing in a helper that has no part in the service.
 */
function start(description) {
  const [journal, context, shutdown] = [require('./journal'), require('./context'), require('./shutdown')];
  if (shutdown.isActive()) require('./work').sayRunning();
  else if (!require('./role').isAnnounced()) return undefined;

  const { owner, step: parent, path = '' } = context.current();
  const { component } = description;
  const id = ++lastId;
  journal.write('start', { ...description, id, parent, owner });
  const started = clock();
  let ended = false;
  open += 1;

  /** @type {import('./settle').Observer} */
  const end = (failure) => {
    if (ended) return;
    ended = true;
    const duration = Number(clock() - started) / 1e9;
    const error = failure && require('./secrets').describe(failure.error);
    journal.write('end', { component, id, outcome: failure ? 'error' : 'ok', duration, error });
    if (--open === 0 && !shutdown.isStopping()) context.release();
  };
  return { context: { owner, step: id, path: `${path}/${component}#${description.instance ?? ''}` }, end };
}

/**
 * Runs `action` inside a step. What it returns or throws is passed on untouched.
 * @template T
 * @param {OpenStep | undefined} step
 * @param {() => T} action
 * @param {boolean} [endsItself] The step ends by a callback or an event, not by what `action` returns.
 */
function within(step, action, endsItself = false) {
  if (!step) return action();
  try {
    const result = require('./context').run(step.context, action);
    if (!endsItself) safely('a step', () => require('./settle').whenSettled(result, step.end));
    return result;
  } catch (error) {
    safely('a step', () => step.end({ error }));
    throw error;
  }
}

/**
 * `globalThis[Symbol.for('lastgasp')].step`.
 * @param {string} name
 * @param {{ timeout?: number, instance?: string | number | object } | (() => unknown) | undefined} options
 * @param {() => unknown} dispose
 * @returns {unknown}
 */
function step(name, options, dispose) {
  if (typeof options === 'function') return step(name, {}, /** @type {() => unknown} */ (options));
  const opened = safely('a step', () => {
    const { timeout, instance: given } = options ?? {};
    // Without an instance, steps of one name are told apart by the steps around them.
    const instance = Object(given) === given ? identity(Object(given)) : (given ?? require('./context').current().path);
    const { frames, line } = require('./site');
    return start({
      component: String(name),
      instance: instance === undefined ? undefined : String(instance),
      timeout: Number.isFinite(timeout) && Number(timeout) > 0 ? timeout : undefined,
      at: line(frames().filter((frame) => !/\/(?:lastgasp-)?step\.[cm]?[jt]s$/.test(frame.getFileName() ?? ''))),
    });
  });
  return within(opened, dispose);
}

module.exports = { identity, start, within, step };

'use strict';
// Times a dispose: a hand-written one, a framework's hook or a library's close.

const context = require('./context');
const journal = require('./journal');
const { safely } = require('./patch');
const places = require('./places');
const secrets = require('./secrets');
const settle = require('./settle');
const shutdown = require('./shutdown');
const stack = require('./stack');
const threads = require('./threads');
const tracing = require('./tracing');
const work = require('./work');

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

// Thousands of steps may fail alike, and the stacks of the first say it all.
const MAX_STACKS = 3;
const PROMISES_AFTER_STEP = 300;
const HELPER_FILE = /\/(?:lastgasp-)?step\.[cm]?[jt]s$/;

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
/** @type {Map<number, { component: string, due: number, frames?: import('./places').Frame[] }>} The open steps that have a timeout. */
const timed = new Map();
/** @type {Map<string, number>} How many stacks each component has had. */
const stacksTaken = new Map();
let lastId = 0;

/** @param {string} component */
function deservesStack(component) {
  stacksTaken.set(component, (stacksTaken.get(component) ?? 0) + 1);
  return Number(stacksTaken.get(component)) <= MAX_STACKS;
}

/** @param {object} object */
function identity(object) {
  if (!identities.has(object)) identities.set(object, ++lastId);
  return identities.get(object);
}

/**
 * Writes a step's `start`.
 * @param {Description} description
 * @returns {OpenStep | undefined} Nothing outside a shutdown, as in a reload.
 */
function start(description) {
  if (!shutdown.isActive()) return undefined;
  work.sayRunning();
  const { owner, step: parent, path = '' } = context.current();
  const { component, hook, timeout } = description;
  const id = ++lastId;
  const isWritten = journal.write('start', { ...description, id, parent, owner });
  const started = journal.clock();
  if (timeout) timed.set(id, { component, due: started + timeout });
  let ended = false;

  /** @type {import('./settle').Observer} */
  const end = (failure) => {
    if (ended) return;
    ended = true;
    const duration = Number((journal.clock() - started).toFixed(6));
    // Without its `start`, nothing else would tell that the step overran.
    const overran = !isWritten && duration > (timeout ?? Infinity);
    const outcome = failure ? 'error' : overran ? 'timeout' : 'ok';
    const error = failure && secrets.describe(failure.error);
    const frames = failure && deservesStack(component) ? places.ofError(failure.error) : timed.get(id)?.frames;
    timed.delete(id);
    journal.write(
      'end',
      { component, hook, id, outcome, duration, error, stack: frames },
      isWritten || outcome !== 'ok',
    );
    // The code that waited for the step keeps its context only if the hooks are on.
    tracing.allow(PROMISES_AFTER_STEP);
  };
  return {
    context: { isCleanup: true, owner, step: id, path: `${path}/${component}#${description.instance ?? ''}` },
    end,
  };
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
    const result = context.run(step.context, action);
    if (!endsItself) safely('steps', () => settle.whenSettled(result, step.end));
    return result;
  } catch (error) {
    safely('steps', () => step.end({ error }));
    throw error;
  }
}

/**
 * A callback in Node's style that ends a step. What it goes on to do is no part of that step.
 * @param {OpenStep} step
 * @param {import('./patch').AnyFunction} callback
 */
function endingBy(step, callback) {
  return context.bind(callback, ([error]) => step.end(error ? { error } : undefined));
}

/** Steps of one name are told apart by the steps around them. Where those are not known, none is taken for another. */
function defaultInstance() {
  const { isCleanup, path } = context.current();
  return !isCleanup && context.hasLostTrail() ? `#${++lastId}` : path;
}

/** Notes where each step that has passed its timeout is waiting. */
function noteOverdue() {
  for (const [id, step] of timed) {
    if (step.due > journal.clock()) continue;
    step.due = Infinity;
    if (deservesStack(step.component)) step.frames = threads.framesOf(id);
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
  const opened = safely('steps', () => {
    if (!shutdown.isActive()) return undefined;
    const { timeout, instance: given } = options ?? {};
    const instance = Object(given) === given ? identity(Object(given)) : (given ?? defaultInstance());
    return start({
      component: String(name),
      instance: instance === undefined ? undefined : String(instance),
      timeout: Number.isFinite(timeout) && Number(timeout) > 0 ? timeout : undefined,
      at: places.line(stack.capture(20).filter(({ file }) => !HELPER_FILE.test(file))),
    });
  });
  return within(opened, dispose);
}

function prepare() {
  shutdown.on('look', 'steps', noteOverdue);
}

module.exports = { prepare, identity, start, within, endingBy, step };

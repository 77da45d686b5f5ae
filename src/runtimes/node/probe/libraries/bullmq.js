'use strict';
// BullMQ: workers, their jobs and their closing.

const context = require('../core/context');
const holders = require('../core/holders');
const { around, before, safely } = require('../core/patch');
const resources = require('../core/resources');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const { WeakTable } = require('../core/weak');
const work = require('../core/work');

// A job throws these to be put back, not because it failed.
const POSTPONED = /^(?:Delayed|Waiting|WaitingChildren|RateLimit)Error$/;

/** @type {WeakTable<any>} The workers that have asked for a job, and that nobody has closed. */
const workers = new WeakTable((worker) => worker.closing);

/** @param {any} worker */
const componentOf = (worker) => `bullmq:${worker.name}`;

/** @param {any} worker */
function adopt(worker) {
  if (workers.has(worker)) return;
  workers.add(worker);
  role.serves('worker');
}

/**
 * It is given texts, so that a job which never ends is not kept alive.
 * @param {string} component
 * @param {string} name
 */
function started(component, name) {
  return work.started({ kind: 'job', component, name: () => name, late: shutdown.isStopping() });
}

/**
 * @param {import('../core/work').Work} entry
 * @param {unknown} result
 */
function follow(entry, result) {
  /** @type {(state: 'done' | 'failed', error?: unknown) => void} */
  const end = (state, error) => safely('jobs', () => work.ended(entry, state, error));
  if (!(result instanceof Promise)) return end('done');
  // BullMQ awaits this promise and catches its rejection, so a handler of ours hides nothing.
  result.then(
    () => end('done'),
    (error) => (POSTPONED.test(error?.name) ? end('done') : end('failed', error)),
  );
}

/**
 * @param {import('../core/patch').AnyFunction} run
 * @param {any} worker
 * @param {any[]} args
 */
function onJob(run, worker, args) {
  const [job] = args;
  const entry = safely('jobs', () =>
    started(componentOf(worker), `job ${job.name} (id ${job.id}) of queue ${worker.name}`),
  );
  const call = () => Reflect.apply(run, worker, args);
  /** @type {unknown} */
  let result;
  try {
    return (result = shutdown.isRehearsal ? context.run({ work: entry }, call) : call());
  } finally {
    if (entry) safely('jobs', () => follow(entry, result));
  }
}

/** @param {any} exports */
function adapt({ Worker }) {
  safely('idle BullMQ workers', () => before(Worker.prototype, '_getNextJob', adopt));
  around(Worker.prototype, 'callProcessJob', onJob);
  resources.watchClose(Worker.prototype, 'close', { resource: 'worker', component: componentOf });
}

function prepare() {
  holders.registerUnclosed(() => workers.keys().map((worker) => ({ kind: 'worker', label: String(worker.name) })));
}

module.exports = { adapt, prepare };

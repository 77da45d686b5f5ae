'use strict';
// BullMQ: workers, their jobs and their closing.

const holders = require('../core/holders');
const libraries = require('../core/libraries');
const { around, before, safely } = require('../core/patch');
const resources = require('../core/resources');
const role = require('../core/role');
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
 * @returns {(state: 'done' | 'failed', error?: unknown) => void}
 */
function started(component, name) {
  const entry = work.started({ kind: 'job', component, name: () => name });
  return (state, error) => safely('jobs', () => work.ended(entry, state, error));
}

/**
 * @param {any} worker
 * @param {any} job
 * @param {unknown} result
 */
function follow(worker, job, result) {
  if (!(result instanceof Promise)) return;
  const end = started(componentOf(worker), `job ${job.name} (id ${job.id}) of queue ${worker.name}`);
  // BullMQ awaits this promise and catches its rejection, so a handler of ours hides nothing.
  result.then(
    () => end('done'),
    (error) => (POSTPONED.test(error?.name) ? end('done') : end('failed', error)),
  );
}

/** @param {any} exports */
function adapt({ Worker }) {
  safely('idle BullMQ workers', () => before(Worker.prototype, '_getNextJob', adopt));
  around(Worker.prototype, 'callProcessJob', (run, worker, args) => {
    const result = Reflect.apply(run, worker, args);
    safely('jobs', () => follow(worker, args[0], result));
    return result;
  });
  resources.watchClose(Worker.prototype, 'close', { resource: 'worker', component: componentOf });
}

function install() {
  // Jobs are running by the time of the signal.
  libraries.register({
    name: 'bullmq',
    file: 'dist/cjs/classes/worker.js',
    majors: [5, 6],
    isNeededEarly: true,
    adapt,
  });
  holders.registerUnclosed(() => workers.keys().map((worker) => ({ kind: 'worker', label: String(worker.name) })));
}

module.exports = { install };

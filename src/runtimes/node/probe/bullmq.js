'use strict';
// BullMQ: workers, their jobs and their closing.

const work = require('./work');
const { around, before, safely } = require('./patch');

// A job throws these to be put back, not because it failed.
const POSTPONED = /^(?:Delayed|Waiting|WaitingChildren|RateLimit)Error$/;

/** @type {Set<any>} The workers that have asked for a job. */
const workers = new Set();

/** @param {any} worker */
const componentOf = (worker) => `bullmq:${worker.name}`;

/** @param {any} worker */
function adopt(worker) {
  if (workers.has(worker)) return;
  for (const known of workers) if (known.closing) workers.delete(known);
  workers.add(worker);
  require('./role').serves('worker');
}

/**
 * @param {any} worker
 * @param {any} job
 * @param {Promise<unknown>} result
 */
function follow(worker, job, result) {
  const name = `job ${job.name} (id ${job.id}) of queue ${worker.name}`;
  const entry = work.started({ describe: () => ({ kind: 'job', component: componentOf(worker), name }) });
  /** @type {(state: 'done' | 'failed', error?: unknown) => void} */
  const end = (state, error) => safely('jobs', () => work.ended(entry, state, error));
  // BullMQ awaits this promise and catches its rejection, so a handler of ours hides nothing.
  if (!(result instanceof Promise)) return end('done');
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
  require('./resources').watchClose(Worker.prototype, 'close', { resource: 'worker', component: componentOf });
}

/** The workers that nobody has closed, by name. */
function running() {
  return [...workers].filter((worker) => !worker.closing).map((worker) => `the worker of queue ${worker.name}`);
}

module.exports = { adapt, running };

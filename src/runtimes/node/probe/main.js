'use strict';
// Starts the probe in a process's main thread. It records facts, judges nothing and never changes the app.
//
// Imports go one way: from here to `libraries`, `process` and `adapters`, and from those to `core`.
// Most of Node's own modules are required where they are used, as each adds to the start-up time.

const cluster = require('./adapters/cluster');
const handles = require('./adapters/handles');
const requests = require('./adapters/requests');
const servers = require('./adapters/servers');
const timers = require('./adapters/timers');
const ancestry = require('./core/ancestry');
const awaits = require('./core/awaits');
const context = require('./core/context');
const holders = require('./core/holders');
const journal = require('./core/journal');
const libraries = require('./core/libraries');
const { around, safely, subscribe } = require('./core/patch');
const role = require('./core/role');
const settle = require('./core/settle');
const shutdown = require('./core/shutdown');
const steps = require('./core/steps');
const threads = require('./core/threads');
const tracing = require('./core/tracing');
const work = require('./core/work');
const bullmq = require('./libraries/bullmq');
const clients = require('./libraries/clients');
const fastify = require('./libraries/fastify');
const nest = require('./libraries/nest');
const children = require('./process/children');
const cut = require('./process/cut');
const events = require('./process/events');
const handlers = require('./process/handlers');
const rehearsal = require('./process/rehearsal');
const standalone = require('./process/standalone');

// Each is prepared when the shutdown begins. At every moment of it, they act in this order.
const CORE = { tracing, context, settle, handlers, awaits, work, steps, threads, holders, cut };
const ADAPTERS = { servers, requests, timers, handles, cluster, clients, libraries, nest, bullmq };

function prepare() {
  const parts = ancestry.isTool ? CORE : { ...CORE, ...ADAPTERS };
  for (const [name, part] of Object.entries(parts)) safely(name, () => part.prepare());
}

/** Watches what cannot be found out at the signal. An adapter is compiled only if the app uses what it is for. */
function watchWhileServing() {
  subscribe('tracing:net.server.listen:asyncStart', (call) => servers.onListen(call));
  subscribe('child_process', ({ process: child }) => handles.noteOrigin(child));
  subscribe('worker_threads', ({ worker }) => timers.remember(worker));
  subscribe('fastify.initialization', (made) => fastify.adapt(made.fastify));
  around(globalThis, 'setInterval', (original, self, args) => {
    const timer = Reflect.apply(original, self, args);
    safely('timers', () => timers.remember(timer));
    return timer;
  });

  // Jobs are running by the time of the signal, and Nest's hooks may start without one.
  const isNeededEarly = true;
  libraries.register({
    name: 'bullmq',
    file: 'dist/cjs/classes/worker.js',
    majors: [5, 6],
    isNeededEarly,
    adapt: (exports) => bullmq.adapt(exports),
  });
  libraries.register({
    name: '@nestjs/core',
    file: 'nest-application-context.js',
    majors: [10, 11, 12],
    isNeededEarly,
    adapt: (exports) => nest.adapt(exports),
  });
  libraries.install();
}

function start() {
  const { LASTGASP_JOURNAL: path = '', LASTGASP_JOURNAL_OWNER: owner } = process.env;
  if (owner) journal.open(path, process.env.LASTGASP_JOURNAL_START);
  else standalone.launch(path);
  role.join(owner ? Number(owner) : undefined);
  /** @type {typeof steps.step} */
  const step = (name, options, dispose) => steps.step(name, options, dispose);
  Object.defineProperty(globalThis, Symbol.for('lastgasp'), { value: { step }, configurable: true });
  shutdown.on('prepare', 'the shutdown', prepare);
  events.install();

  // A launcher's own servers, such as the pipe that tsx opens, are not the app's.
  if (ancestry.isTool) return;
  safely('this process', watchWhileServing);
  if (shutdown.isRehearsal) rehearsal.install();
}

// Children are protected first: they inherit NODE_OPTIONS even if the journal cannot be opened.
safely('child processes', children.install);
safely('this process', start);

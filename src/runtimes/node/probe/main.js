'use strict';
// Starts the probe in a process's main thread. It records facts, judges nothing and never changes the app.
//
// Imports go one way: from here to `libraries`, `adapters` and `process`, and from those to `core`.
// Most of Node's own modules are required where they are used, as each adds to the start-up time.

const requests = require('./adapters/requests');
const servers = require('./adapters/servers');
const timers = require('./adapters/timers');
const handles = require('./adapters/handles');
const ancestry = require('./core/ancestry');
const journal = require('./core/journal');
const libraries = require('./core/libraries');
const { safely } = require('./core/patch');
const role = require('./core/role');
const { step } = require('./core/steps');
const bullmq = require('./libraries/bullmq');
const clients = require('./libraries/clients');
const fastify = require('./libraries/fastify');
const nest = require('./libraries/nest');
const children = require('./process/children');
const events = require('./process/events');
const standalone = require('./process/standalone');

const ADAPTERS = { servers, requests, timers, handles, libraries, nest, fastify, bullmq, clients };

function start() {
  const { LASTGASP_JOURNAL: path = '', LASTGASP_JOURNAL_OWNER: owner } = process.env;
  if (owner) journal.open(path, process.env.LASTGASP_JOURNAL_START);
  else standalone.launch(path);
  role.join(owner ? Number(owner) : undefined);
  Object.defineProperty(globalThis, Symbol.for('lastgasp'), { value: { step }, configurable: true });
  events.install();
  // A launcher's own servers, such as the pipe that tsx opens, are not the app's.
  if (ancestry.isTool) return;
  for (const [name, adapter] of Object.entries(ADAPTERS)) safely(name, adapter.install);
}

// Children are protected first: they inherit NODE_OPTIONS even if the journal cannot be opened.
safely('child processes', children.install);
safely('this process', start);

'use strict';
// Database clients: how each is closed, and the method that every use goes through.

const libraries = require('../core/libraries');
const places = require('../core/places');
const { watchClose } = require('../core/resources');
const shutdown = require('../core/shutdown');

const resource = 'client';

/** @param {any} Pool */
function adaptPgPool(Pool) {
  // A pool waits for the clients that it has lent, so only a new checkout is a use.
  watchClose(Pool.prototype, 'end', { resource, component: () => 'pg pool', usedBy: 'connect' });
}

/** @param {any} Client */
function adaptPgClient(Client) {
  watchClose(Client.prototype, 'end', {
    resource,
    component: (client) => ('release' in client ? undefined : 'pg client'),
    usedBy: 'query',
    interrupts: (client) => client.readyForQuery === false && !client.pipeline,
  });
}

/** @param {any} exports */
function adaptRedis({ default: Redis }) {
  /** @type {(client: unknown, args: unknown[]) => string | undefined} */
  const component = (_, [reconnect]) => {
    // Queues and ioredis itself drop connections in their ordinary work.
    const internal = /^(?:ioredis|bullmq|bull)$/.test(places.site().package ?? '');
    return internal || reconnect === true ? undefined : 'ioredis';
  };
  for (const method of ['quit', 'disconnect']) {
    watchClose(Redis.prototype, method, { resource, component, usedBy: 'sendCommand' });
  }
}

/** Prisma's class is generated, so it is looked for in whichever module exports it. */
function adaptPrisma() {
  const paths = Object.keys(require.cache).filter((path) => /prisma|generated/i.test(path));
  const prototypes = new Set();
  for (const path of paths) {
    const exported = Object.getOwnPropertyDescriptor(Object(require.cache[path]?.exports), 'PrismaClient');
    if (typeof exported?.value?.prototype?.$disconnect === 'function') prototypes.add(exported.value.prototype);
  }
  /** @param {any} client */
  const component = (client) => (libraries.isKnown('Prisma', client._clientVersion, [5, 6, 7]) ? 'prisma' : undefined);
  for (const prototype of prototypes) watchClose(prototype, '$disconnect', { resource, component, usedBy: '_request' });
}

function prepare() {
  libraries.register({ name: 'pg', file: 'lib/client.js', majors: [8], adapt: adaptPgClient });
  libraries.register({ name: 'pg-pool', file: 'index.js', majors: [3], adapt: adaptPgPool });
  libraries.register({ name: 'ioredis', file: 'built/Redis.js', majors: [5, 6], adapt: adaptRedis });
  shutdown.on('enter', 'Prisma', adaptPrisma);
}

module.exports = { prepare };

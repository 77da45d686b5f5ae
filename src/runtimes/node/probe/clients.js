'use strict';
// Database clients: how each is closed, and the method that every use goes through.

const { watchClose } = require('./resources');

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
    const internal = /^(?:ioredis|bullmq|bull)$/.test(require('./site').site().package ?? '');
    return internal || reconnect === true ? undefined : 'ioredis';
  };
  for (const method of ['quit', 'disconnect']) {
    watchClose(Redis.prototype, method, { resource, component, usedBy: 'sendCommand' });
  }
}

/**
 * Prisma's class is generated, so it is looked for in whichever module exports it.
 * @param {string[]} paths
 * @param {(name: string, version: unknown, majors: number[]) => boolean} isKnown
 */
function adaptPrisma(paths, isKnown) {
  const prototypes = new Set();
  for (const path of paths) {
    const exported = Object.getOwnPropertyDescriptor(Object(require.cache[path]?.exports), 'PrismaClient');
    if (typeof exported?.value?.prototype?.$disconnect === 'function') prototypes.add(exported.value.prototype);
  }
  /** @param {any} client */
  const component = (client) => (isKnown('Prisma', client._clientVersion, [5, 6, 7]) ? 'prisma' : undefined);
  for (const prototype of prototypes) watchClose(prototype, '$disconnect', { resource, component, usedBy: '_request' });
}

module.exports = { adaptPgPool, adaptPgClient, adaptRedis, adaptPrisma };

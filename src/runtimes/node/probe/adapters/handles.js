'use strict';
// Names the connections, children and other handles that keep the process alive.

const { basename } = require('node:path');
const holders = require('../core/holders');
const journal = require('../core/journal');
const { subscribe } = require('../core/patch');
const places = require('../core/places');
const role = require('../core/role');
const secrets = require('../core/secrets');
const shutdown = require('../core/shutdown');
const stack = require('../core/stack');
const requests = require('./requests');
const servers = require('./servers');

/** @typedef {import('../core/holders').Holder} Holder */

const MAX_CHILDREN = 64;

/** @type {WeakMap<object, import('../core/stack').Call[]>} Where each child was started, and each connection opened. */
const origins = new WeakMap();

/**
 * The app's own frame that made a handle, or else a package's.
 * @param {object} handle
 */
function originOf(handle) {
  const frames = places.frames(origins.get(handle) ?? []);
  return frames.find(({ library }) => !library) ?? frames[0] ?? {};
}

/**
 * @param {any} socket One that a server accepted.
 * @returns {Holder | undefined} Nothing if its server still listens or its request is still being worked on.
 */
function connection(socket) {
  const server = socket.server ?? socket._server;
  const response = socket._httpMessage;
  if (!server || server.listening || (response && !response.headersSent)) return undefined;
  const kind = 'connection';
  if (response) return { kind, form: 'stream', label: secrets.mask('request', requests.nameOf(response.req)) };
  const protocol = servers.protocol(server);
  if (protocol !== 'http' && protocol !== 'https') return { kind, form: protocol };
  return { kind, form: socket.parser ? 'idle' : 'websocket' };
}

/**
 * @param {any} handle
 * @returns {Holder | undefined}
 */
function other(handle) {
  if (!handle || handle._server) return undefined;
  const type = handle.constructor?.name;
  const { function: name, at } = originOf(handle);
  if (handle.spawnfile) return { kind: 'child', label: basename(handle.spawnfile), at };
  if (handle.remotePort) return { kind: 'socket', form: 'tcp', port: handle.remotePort, function: name, at };
  if (typeof handle.addMembership === 'function') return { kind: 'socket', form: 'udp' };
  if (handle.fd === 0 && handle.readableFlowing) return { kind: 'other', form: 'stdin' };
  if (type === 'Pipe' && process.connected) return { kind: 'other', form: 'ipc' };
  if (/^(?:FSWatcher|StatWatcher|FSEvent)$/.test(type)) return { kind: 'other', form: 'watcher' };
  return undefined;
}

/** Writes where the children that are still running were started. */
function sayChildren() {
  const children = servers.handles().filter((handle) => handle?.spawnfile);
  if (children.length > MAX_CHILDREN) role.unobserved('some child processes', 'limit', MAX_CHILDREN);
  for (const child of children.slice(0, MAX_CHILDREN)) {
    journal.write('spawned', { child: child.pid, at: originOf(child).at });
  }
}

/** @param {object} handle */
function noteOrigin(handle) {
  origins.set(handle, stack.capture(20));
}

function prepare() {
  // Some apps open a connection for each request, so a serving one does not pay for its stack.
  subscribe('net.client.socket', ({ socket }) => noteOrigin(socket));
  shutdown.on('enter', 'child processes', sayChildren);
  holders.register(() => [...servers.connections().map(connection), ...servers.handles().map(other)]);
}

module.exports = { prepare, noteOrigin };

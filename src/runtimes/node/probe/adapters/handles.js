'use strict';
// Names the connections, children and other handles that keep the process alive.

const { basename } = require('node:path');
const holders = require('../core/holders');
const secrets = require('../core/secrets');
const requests = require('./requests');
const servers = require('./servers');

/** @typedef {import('../core/holders').Holder} Holder */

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
  if (handle.spawnfile) return { kind: 'child', label: basename(handle.spawnfile) };
  if (handle.remotePort) return { kind: 'socket', form: 'tcp', port: handle.remotePort };
  if (typeof handle.addMembership === 'function') return { kind: 'socket', form: 'udp' };
  if (handle.fd === 0 && handle.readableFlowing) return { kind: 'other', form: 'stdin' };
  if (type === 'Pipe' && process.connected) return { kind: 'other', form: 'ipc' };
  if (/^(?:FSWatcher|StatWatcher|FSEvent)$/.test(type)) return { kind: 'other', form: 'watcher' };
  return undefined;
}

function install() {
  holders.register(() => [...servers.connections().map(connection), ...servers.handles().map(other)]);
}

module.exports = { install };

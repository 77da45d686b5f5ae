'use strict';
// Knows the process's servers and their connections, and sees them close.

const context = require('../core/context');
const holders = require('../core/holders');
const { around, safely } = require('../core/patch');
const resources = require('../core/resources');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const steps = require('../core/steps');
const { WeakTable } = require('../core/weak');
const http2 = require('./http2');

/** @type {WeakTable<any>} A server that has closed may listen again, so none is forgotten while it lives. */
const servers = new WeakTable(() => false);
/** @type {WeakTable<any>} Node's list of handles has only the plain sockets under these. */
const secureSockets = new WeakTable((socket) => socket.destroyed);
let patched = false;

/** @returns {any[]} The handles that keep the event loop alive. */
const handles = () => Reflect.get(process, '_getActiveHandles').call(process);

/** @param {any} server */
const isSecure = (server) => typeof server.addContext === 'function';

/** @param {any} server */
function protocol(server) {
  if (typeof server.updateSettings === 'function') return 'http2';
  const secure = isSecure(server);
  if ('requestTimeout' in server) return secure ? 'https' : 'http';
  return secure ? 'tls' : 'tcp';
}

/**
 * @param {import('../core/patch').AnyFunction} close
 * @param {any} server
 * @param {any[]} args
 */
function onClose(close, server, args) {
  const step = safely('servers', () => {
    if (!shutdown.isActive()) return undefined;
    // The callback runs when the last socket closes, and would lose the trail to whoever asked.
    if (typeof args[0] === 'function') args[0] = context.bind(args[0]);
    const opened = resources.closing(server, 'server', protocol(server), server.listening);
    if (opened) server.prependOnceListener('close', () => safely('servers', () => opened.end()));
    return opened;
  });
  return steps.within(step, () => Reflect.apply(close, server, args), true);
}

/** @param {any} server */
function adopt(server) {
  if (servers.has(server)) return;
  if (!patched) around(require('node:net').Server.prototype, 'close', onClose);
  patched = true;
  servers.add(server);
  if (isSecure(server))
    server.prependListener('secureConnection', (/** @type {any} */ socket) => secureSockets.add(socket));
  if (protocol(server) === 'http2') http2.adopt(server);
}

/** @returns {any[]} The open connections that this process has accepted. */
function connections() {
  const all = handles();
  // Early releases of Node 20 do not announce `listen`.
  for (const handle of all) if (typeof handle?.getConnections === 'function') adopt(handle);
  const plain = all.filter((handle) => servers.has(handle?._server) && !isSecure(handle._server));
  return [...plain, ...secureSockets.keys()];
}

/** @type {import('../core/holders').Finder} The servers that still listen and keep the process alive. */
function listening() {
  const open = servers.keys().filter((server) => server.listening && !server._unref);
  return open.map((server) => ({ kind: 'server', form: protocol(server), port: server.address()?.port }));
}

/** @param {{ server: any, options: { port?: unknown, path?: unknown } }} call */
function onListen({ server, options }) {
  adopt(server);
  // A short-lived helper may open a port of the system's choosing. That does not make it the service.
  if (role.isMember() || Number(options.port) > 0 || options.path || process.send) role.serves('server');
}

function prepare() {
  holders.register(listening);
  holders.registerUnclosed(listening);
}

module.exports = {
  onListen,
  prepare,
  handles,
  protocol,
  connections,
};

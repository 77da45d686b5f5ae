'use strict';
// Knows the process's servers and sees them close.

const { around, safely, subscribe, wrapped } = require('./patch');

/** @type {Set<any>} */
const servers = new Set();
/** @type {Set<any>} Node's list of handles has only the plain sockets under these. */
const secureSockets = new Set();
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
 * @param {import('./patch').AnyFunction} close
 * @param {any} server
 * @param {any[]} args
 */
function onClose(close, server, args) {
  const step = safely('servers', () => {
    if (!require('./shutdown').isActive()) return undefined;
    const context = require('./context');
    const caller = context.current();
    // The callback runs when the last socket closes, and would lose the trail to whoever asked.
    if (typeof args[0] === 'function') {
      args[0] = wrapped(args[0], (done, self, result) => context.run(caller, () => Reflect.apply(done, self, result)));
    }
    const opened = require('./resources').closing(server, 'server', protocol(server), server.listening);
    if (opened) server.prependOnceListener('close', () => safely('servers', () => opened.end()));
    return opened;
  });
  return require('./steps').within(step, () => Reflect.apply(close, server, args), true);
}

/** @param {any} server */
function adopt(server) {
  if (servers.has(server)) return;
  if (!patched) around(require('node:net').Server.prototype, 'close', onClose);
  patched = true;
  servers.add(server);
  if (isSecure(server)) {
    server.prependListener('secureConnection', (/** @type {any} */ socket) => {
      secureSockets.add(socket.once('close', () => secureSockets.delete(socket)));
    });
  }
  if (protocol(server) !== 'http2') return;
  const { followStream } = require('./requests');
  server.prependListener('stream', (/** @type {any} */ stream, /** @type {any} */ headers) => {
    safely('requests', () => followStream(stream, headers));
  });
}

function watch() {
  subscribe('tracing:net.server.listen:asyncStart', ({ server, options }) => {
    for (const known of servers) if (!known.listening && servers.size > 64) servers.delete(known);
    adopt(server);
    // A short-lived helper may open a port of the system's choosing. That does not make it the service.
    const role = require('./role');
    if (role.isAnnounced() || Number(options.port) > 0 || options.path || process.send) role.serves('server');
  });
}

/** @returns {any[]} The open connections that this process has accepted. */
function connections() {
  const all = handles();
  // Early releases of Node 20 do not announce `listen`.
  for (const handle of all) if (typeof handle?.getConnections === 'function') adopt(handle);
  const plain = all.filter((handle) => servers.has(handle?._server) && !isSecure(handle._server));
  return [...plain, ...secureSockets];
}

/** The servers that still listen and keep the process alive, by name. */
function listening() {
  const open = [...servers].filter((server) => server.listening && !server._unref);
  return open.map((server) => {
    const port = server.address()?.port;
    return `the ${protocol(server)} server${port ? ` on port ${port}` : ''}`;
  });
}

module.exports = { watch, handles, protocol, connections, listening };

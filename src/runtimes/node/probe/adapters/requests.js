'use strict';
// Finds HTTP requests in flight. HTTP/1 costs nothing while serving: at the signal, each socket knows its response.

const context = require('../core/context');
const { safely, subscribe } = require('../core/patch');
const shutdown = require('../core/shutdown');
const work = require('../core/work');
const servers = require('./servers');

const EVENT_STREAM = /text\/event-stream/i;

/**
 * Routers rewrite `url`.
 * @param {any} request
 */
const nameOf = (request) => `${request.method} ${request.originalUrl ?? request.url}`;

/**
 * An event stream, or a body of no set length that goes on although its client has taken all there is.
 * @param {any} response
 */
function isStream(response) {
  if (EVENT_STREAM.test(response._header ?? '')) return true;
  const hasLength = /^content-length:/im.test(response._header ?? '');
  return response.headersSent && !hasLength && !response.writableEnded && !response.writableNeedDrain;
}

/**
 * @param {any} response
 * @param {any} socket
 */
function follow(response, socket) {
  /** @returns {import('../core/work').State} */
  const outcome = () => {
    if (response.writableEnded) return response.statusCode < 500 ? 'done' : 'failed';
    return socket.readableEnded || socket.errored?.syscall ? 'left' : 'cut';
  };
  const entry = work.started({
    kind: 'request',
    component: 'http',
    name: () => nameOf(response.req),
    isStream: () => isStream(response),
    peek: () => (socket.destroyed || (response.writableEnded && !socket.writableLength) ? outcome() : undefined),
  });
  const end = () => safely('requests', () => work.ended(entry, outcome()));
  response.once('finish', end).once('close', end);
}

/** Takes in the requests that are running now, and those that start from here on. */
function followAll() {
  for (const socket of servers.connections()) {
    if (socket._httpMessage?.req && !socket.destroyed) follow(socket._httpMessage, socket);
  }
  subscribe('http.server.request.start', ({ response, socket }) => follow(response, socket));
  work.sayRunning();
}

/**
 * HTTP/2 streams cannot be found afterwards, so they are followed from the start.
 * @param {import('node:http2').ServerHttp2Stream} stream
 * @param {import('node:http2').IncomingHttpHeaders} headers
 */
function followStream(stream, headers) {
  const entry = work.started({
    kind: 'request',
    component: 'http',
    name: () => `${headers[':method']} ${headers[':path']}`,
    isStream: () => EVENT_STREAM.test(String(stream.sentHeaders?.['content-type'])),
    peek: () => (stream.writableEnded && !stream.aborted && !stream.writableLength ? 'done' : undefined),
  });
  // Both sides abort with the same code. Only the app does it from within its shutdown.
  const byApp = () => Object.keys(context.current()).length > 0;
  stream.on('aborted', () => safely('requests', () => work.ended(entry, byApp() ? 'cut' : 'left')));
  stream.on('close', () => safely('requests', () => work.ended(entry, 'done')));
}

function install() {
  shutdown.on('enter', 'requests', followAll);
  servers.whenAdopted((server) => {
    if (servers.protocol(server) !== 'http2') return;
    server.prependListener('stream', (/** @type {any} */ stream, /** @type {any} */ headers) => {
      safely('requests', () => followStream(stream, headers));
    });
  });
}

module.exports = { install, nameOf };

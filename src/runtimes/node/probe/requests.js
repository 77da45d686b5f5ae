'use strict';
// Finds HTTP requests in flight. HTTP/1 costs nothing while serving: at the signal, each socket knows its response.

const servers = require('./servers');
const work = require('./work');
const { safely, subscribe } = require('./patch');

const EVENT_STREAM = /text\/event-stream/i;

/**
 * @param {string | undefined} method
 * @param {string | undefined} target
 * @param {unknown} headers The response's, or just its type.
 */
function describe(method, target = '', headers = '') {
  const path = target
    .replace(/^\w+:\/\/[^/]*/, '')
    .replace(/[?#;].*/s, '')
    .slice(0, 200);
  const kind = /** @type {const} */ ('request');
  return { kind, component: 'http', name: `${method} ${path}`, stream: EVENT_STREAM.test(String(headers)) };
}

/**
 * @param {any} response
 * @param {any} socket
 */
function follow(response, socket) {
  const { req: request } = response;
  /** @returns {import('./work').State} */
  const outcome = () => {
    if (response.writableEnded) return response.statusCode < 500 ? 'done' : 'failed';
    return socket.readableEnded || socket.errored?.syscall ? 'left' : 'cut';
  };
  const entry = work.started({
    // Routers rewrite `url`.
    describe: () => describe(request.method, request.originalUrl ?? request.url, response._header ?? ''),
    peek: () => (socket.destroyed || (response.writableEnded && !socket.writableLength) ? outcome() : undefined),
  });
  const end = () => safely('requests', () => work.ended(entry, outcome()));
  response.once('finish', end).once('close', end);
}

/** Takes in the requests that are running now, and those that start from here on. */
function watch() {
  for (const socket of servers.connections()) {
    if (socket._httpMessage?.req && !socket.destroyed) follow(socket._httpMessage, socket);
  }
  subscribe('http.server.request.start', ({ response, socket }) => follow(response, socket));
}

/**
 * HTTP/2 streams cannot be found afterwards, so they are followed from the start.
 * @param {import('node:http2').ServerHttp2Stream} stream
 * @param {import('node:http2').IncomingHttpHeaders} headers
 */
function followStream(stream, headers) {
  const entry = work.started({
    describe: () => describe(headers[':method'], headers[':path'], stream.sentHeaders?.['content-type']),
    peek: () => (stream.writableEnded && !stream.aborted && !stream.writableLength ? 'done' : undefined),
  });
  // Both sides abort with the same code. Only the app does it from within its shutdown.
  const byApp = () => Object.keys(require('./context').current()).length > 0;
  stream.on('aborted', () => safely('requests', () => work.ended(entry, byApp() ? 'cut' : 'left')));
  stream.on('close', () => safely('requests', () => work.ended(entry, 'done')));
}

module.exports = { watch, followStream };

'use strict';
// Finds HTTP/1 requests in flight. That costs nothing while serving: at the signal, each socket knows its response.

const context = require('../core/context');
const { before, safely, subscribe } = require('../core/patch');
const places = require('../core/places');
const shutdown = require('../core/shutdown');
const stack = require('../core/stack');
const work = require('../core/work');
const servers = require('./servers');

const EVENT_STREAM = /text\/event-stream/i;
const MAX_CUT_STACKS = 20;

/** @type {WeakMap<object, import('../core/work').Work>} By response. */
const followed = new WeakMap();
let cutStacks = 0;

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
 * @param {boolean} late
 */
function follow(response, socket, late) {
  /** @returns {import('../core/work').State} */
  const outcome = () => {
    if (response.writableEnded) return response.statusCode < 500 ? 'done' : 'failed';
    return socket.readableEnded || socket.errored?.syscall ? 'left' : 'cut';
  };
  const entry = work.started({
    kind: 'request',
    component: 'http',
    late,
    name: () => nameOf(response.req),
    status: () => (response.headersSent ? response.statusCode : undefined),
    isStream: () => isStream(response),
    peek: () => (socket.destroyed || (response.writableEnded && !socket.writableLength) ? outcome() : undefined),
  });
  const end = () => {
    safely('requests', () => {
      work.ended(entry, outcome());
      // A pipelined request from before the signal shows only now that its turn has come.
      if (shutdown.isStopping()) followCurrent(socket);
    });
  };
  followed.set(response, entry);
  response.once('finish', end).once('close', end);
  return entry;
}

/** @param {any} socket */
function followCurrent(socket) {
  const response = socket._httpMessage;
  if (response?.req && !socket.destroyed && !followed.has(response)) follow(response, socket, false);
}

/** Takes in the requests that start from here on. */
function followNew() {
  subscribe('http.server.request.start', ({ response, socket }) => {
    const entry = follow(response, socket, shutdown.isStopping());
    if (shutdown.isRehearsal) context.enter({ work: entry });
  });
}

/** @param {any} socket */
function noteDestroyed(socket) {
  const entry = followed.get(socket._httpMessage);
  if (entry && !socket.destroyed && ++cutStacks <= MAX_CUT_STACKS) entry.cutBy = places.frames(stack.capture());
}

function onEnter() {
  const connections = servers.connections();
  connections.forEach(followCurrent);
  work.sayAll();
  if (connections.length > 0) before(require('node:net').Socket.prototype, 'destroy', noteDestroyed);
  // What the app does when a stream or a WebSocket closes, such as marking its user offline, is clean-up.
  const longLived = connections.filter((socket) => !socket.parser || socket._httpMessage?.headersSent);
  for (const socket of longLived) socket.prependOnceListener('close', markCleanup);
}

function markCleanup() {
  safely('requests', () => context.current().isCleanup || context.enter({ isCleanup: true }));
}

function prepare() {
  shutdown.on('enter', 'requests', onEnter);
  followNew();
}

module.exports = { prepare, nameOf };

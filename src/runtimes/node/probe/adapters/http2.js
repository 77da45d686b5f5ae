'use strict';
// Follows HTTP/2 requests. Their streams cannot be found at the signal, so this is done from the start.

const context = require('../core/context');
const { safely } = require('../core/patch');
const shutdown = require('../core/shutdown');
const stack = require('../core/stack');
const work = require('../core/work');

/**
 * @param {import('node:http2').ServerHttp2Stream} stream
 * @param {import('node:http2').IncomingHttpHeaders} headers
 */
function follow(stream, headers) {
  const status = () => Number(stream.sentHeaders?.[':status']) || undefined;
  const answered = () => (Number(status()) >= 500 ? 'failed' : 'done');
  const entry = work.started({
    kind: 'request',
    component: 'http',
    late: shutdown.isStopping(),
    name: () => `${headers[':method']} ${headers[':path']}`,
    status,
    isStream: () => /text\/event-stream/i.test(String(stream.sentHeaders?.['content-type'])),
    peek: () => (stream.writableEnded && !stream.aborted && !stream.writableLength ? answered() : undefined),
  });
  if (shutdown.isRehearsal) context.enter({ work: entry });
  // Both sides abort with the same code. Only the app does it from its shutdown, or with code of its own on the stack.
  const isByApp = () => shutdown.isStopping() && (context.current().isCleanup || stack.capture(20).length > 0);
  stream.on('aborted', () => safely('requests', () => work.ended(entry, isByApp() ? 'cut' : 'left')));
  stream.on('close', () => safely('requests', () => work.ended(entry, answered())));
}

/** @param {import('node:http2').Http2Server} server */
function adopt(server) {
  server.prependListener('stream', (stream, headers) => safely('requests', () => follow(stream, headers)));
}

module.exports = { adopt };

'use strict';
// A bot host that stops in layers: writers first, then readers, then resources.
//
//   lastgasp check --request 'GET http://127.0.0.1:3000/events' -- node examples/node/cascade.js
//
// HANG=search makes that plugin's dispose hang, and the report names it. SIGHUP reloads the plugin.

const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { Plugin } = require('./plugin');
const { step } = require('./step');

const DEADLINE_MS = 10_000;

/**
 * Stands in for a component's real clean-up.
 * @param {string} name
 */
const release = (name) => (process.env.HANG === name ? new Promise(() => {}) : sleep(20));

const heartbeat = setInterval(() => {}, 1000);
const plugins = new Plugin('plugins', (root) => {
  root.use('chat', (chat) => {
    chat.use('search', () => () => release('search'));
    return () => release('chat');
  });
  root.use('scheduler', () => () => release('scheduler'));
});

/** @type {Set<http.ServerResponse>} */
const streams = new Set();
const server = http.createServer((request, response) => {
  if (request.url !== '/events') return void response.end('ok');
  response.writeHead(200, { 'Content-Type': 'text/event-stream', Connection: 'close' });
  response.write('data: hello\n\n');
  streams.add(response.on('close', () => streams.delete(response)));
});

function closeStreams() {
  const closed = new Promise((resolve) => server.close(resolve));
  for (const stream of streams) stream.end('data: goodbye\n\n');
  return closed;
}

async function stop() {
  await step('turns', {}, () => release('turns'));
  await step('subagents', {}, () => release('subagents'));
  await step('remote agents', {}, () => release('remote agents'));
  step('timers', {}, () => clearInterval(heartbeat));
  await plugins.stop(8);
  await step('streams', {}, closeStreams);
  await step('tasks', { timeout: 5 }, () => release('tasks'));
  await step('database', { timeout: 5 }, () => release('database'));
}

/** @type {Promise<void> | undefined} */
let stopping;
function shutDown() {
  setTimeout(() => process.exit(1), DEADLINE_MS);
  stopping ??= stop().then(() => process.exit(0));
}

process.on('SIGTERM', shutDown).on('SIGINT', shutDown);
process.on('SIGHUP', () => plugins.reload('scheduler').then(() => console.log('scheduler reloaded')));
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => console.log('listening'));

'use strict';
// A server for the ways in which `check` sends work. The argument names its way of stopping.

const fs = require('node:fs');
const http = require('node:http');

const style = process.argv[2];
let stopping = false;
let ready = true;

const server = http.createServer(async (request, response) => {
  const url = new URL(request.url, 'http://localhost');
  const cameLate = stopping;
  if (url.pathname === '/health') return response.writeHead(ready ? 200 : 503).end();
  if (url.pathname !== '/work') return response.writeHead(Number(url.pathname.slice(1)) || 404).end();
  if (cameLate && style === 'drops-late-requests') return request.socket.destroy();

  let body = '';
  for await (const chunk of request) body += chunk;
  if (body) console.log(`got ${request.headers['content-type']} ${request.headers['x-tenant']} ${body}`);
  await new Promise((resolve) => setTimeout(resolve, Number(url.searchParams.get('ms'))));
  if (stopping && style === 'fails-in-flight') response.statusCode = 500;
  if (cameLate && style === 'fails-late-requests') response.statusCode = Number(process.env.LATE_STATUS);
  if (stopping) console.log(`answered ${response.statusCode}`);
  if (!server.listening) response.setHeader('connection', 'close');
  response.end();
});

/** Whether this is the second start, as counted in a file. */
function isSecondRun() {
  fs.appendFileSync(process.env.RUNS, '.');
  return fs.statSync(process.env.RUNS).size === 2;
}

process.on('SIGTERM', () => {
  stopping = true;
  if (style === 'cuts' || (style === 'cuts-once' && isSecondRun())) server.closeAllConnections();
  const servesOn = style.endsWith('-late-requests') || style === 'fails-readiness';
  setTimeout(() => (ready = false), style === 'fails-readiness' ? 0 : 700).unref();
  setTimeout(() => server.close(), servesOn ? 2000 : 0);
});
server.listen(process.env.PORT, '127.0.0.1');

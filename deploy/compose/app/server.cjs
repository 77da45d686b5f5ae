// A service whose cache is slow to flush, so that stopping it fires LastgaspSlowDispose.
'use strict';

const http = require('node:http');
const process = require('node:process');
const { setTimeout: sleep } = require('node:timers/promises');

const lastgasp = globalThis[Symbol.for('lastgasp')];
const step = (name, options, dispose) => (lastgasp ? lastgasp.step(name, options, dispose) : dispose());

const server = http.createServer((request, response) => response.end('ok\n'));

process.once('SIGTERM', async () => {
  // The probe records this as a step by itself.
  await new Promise((resolve) => server.close(resolve));
  await step('cache', { timeout: 5 }, () => sleep(3000));
  await step('database', { timeout: 2 }, () => sleep(50));
});

server.listen(process.env.PORT ?? 8080, process.env.HOST, () => {
  process.stdout.write(`ready on port ${server.address().port}\n`);
});

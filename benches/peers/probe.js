'use strict';
// What the probe costs a Node process: start-up time, and throughput of a hello-world server.
// It takes the probe's path, and prints both figures as JSON, each with and without the probe.

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');

const STARTS = 200;
const ROUNDS = 30;
const CONNECTIONS = 32;
const REQUESTS = 500;

const SERVER = `
  const server = require('node:http').createServer((request, response) => response.end('hello'));
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('message', () => process.send(process.cpuUsage()));`;

const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'lastgasp-bench-'));
process.on('exit', () => fs.rmSync(directory, { recursive: true }));
const probed = {
  ...process.env,
  NODE_OPTIONS: `--require ${path.resolve(process.argv[2])}`,
  LASTGASP_JOURNAL: path.join(directory, 'journal.jsonl'),
  LASTGASP_JOURNAL_OWNER: String(process.pid),
};

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function startUp(env) {
  const script = path.join(directory, 'empty.js');
  fs.writeFileSync(script, '');
  const started = performance.now();
  spawnSync(process.execPath, [script], { env });
  return performance.now() - started;
}

async function converse(port) {
  const socket = net.connect(port, '127.0.0.1');
  for (let sent = 0; sent < REQUESTS; sent += 1) {
    socket.write('GET / HTTP/1.1\r\nHost: bench\r\n\r\n');
    await once(socket, 'data');
  }
  socket.destroy();
}

/** Requests for each second of the server's processor time, which other load on the machine disturbs least. */
async function throughput(env) {
  const server = spawn(process.execPath, ['-e', SERVER], { env, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  const [port] = await once(server, 'message');
  async function load() {
    await Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port)));
    server.send('usage');
    const [{ user, system }] = await once(server, 'message');
    return (user + system) / 1e6;
  }
  const warm = await load();
  const seconds = (await load()) - warm;
  server.kill('SIGKILL');
  return (CONNECTIONS * REQUESTS) / seconds;
}

/** The median without the probe, and that times the median ratio of neighbouring runs, which cancels drift. */
async function sideBySide(rounds, measure) {
  const pairs = [];
  for (let round = 0; round < rounds; round += 1) pairs.push([await measure(probed), await measure(process.env)]);
  const bare = median(pairs.map(([, without]) => without));
  return [bare * median(pairs.map(([withProbe, without]) => withProbe / without)), bare];
}

async function main() {
  console.log(JSON.stringify([await sideBySide(STARTS, startUp), await sideBySide(ROUNDS, throughput)]));
}

main();

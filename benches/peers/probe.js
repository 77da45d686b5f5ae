'use strict';
// What the probe costs a Node process. It takes the probe's path, and prints each figure with and without the probe,
// as JSON. Further arguments choose figures by name.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');

const CASES = path.join(__dirname, '../../tests/cases');
const CONNECTIONS = 32;
const REQUESTS = 500;

const SERVER = `
  const server = require('node:http').createServer((request, response) => response.end('hello'));
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
  process.on('message', () => process.send(process.cpuUsage()));`;

const DRAIN = `
  async function* rows(count) { for (let id = 0; id < count; id += 1) yield { id, user: 'u' + id }; }
  const encode = async (row) => JSON.stringify(row);
  process.on('message', () => {}).on('SIGTERM', async () => {
    const before = process.cpuUsage();
    for await (const row of rows(2e6)) {
      await encode(row);
      if (row.id % 1000 === 0) await new Promise(setImmediate);
    }
    process.send(process.cpuUsage(before), () => process.exit(0));
  });
  process.send('ready');`;

const SERVICE = `
  require('reflect-metadata');
  class App {}
  require('@nestjs/common').Module({})(App);
  require('@nestjs/core').NestFactory.create(App, { logger: false })
    .then((app) => app.enableShutdownHooks().listen(0, '127.0.0.1'))
    .then(() => process.send(process.cpuUsage(), () => process.exit(0)));`;

const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'lastgasp-bench-'));
process.on('exit', () => fs.rmSync(directory, { recursive: true }));
const journal = path.join(directory, 'journal.jsonl');
const probed = {
  ...process.env,
  NODE_OPTIONS: `--require ${path.resolve(process.argv[2])}`,
  LASTGASP_JOURNAL: journal,
  LASTGASP_JOURNAL_OWNER: String(process.pid),
};

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const start = (args, env) => spawn(process.execPath, args, { env, cwd: CASES, stdio: ['ignore', 'pipe', 2, 'ipc'] });
const message = async (child) => (await once(child, 'message'))[0];
// Processor time, which other load on the machine disturbs least.
const millis = ({ user, system }) => (user + system) / 1e3;

async function emptyStart(env) {
  const script = path.join(directory, 'empty.js');
  fs.writeFileSync(script, '');
  const started = performance.now();
  await once(spawn(process.execPath, [script], { env, stdio: 'ignore' }), 'exit');
  return performance.now() - started;
}

async function serviceStart(env) {
  return millis(await message(start(['-e', SERVICE], env)));
}

async function converse(port) {
  const socket = net.connect(port, '127.0.0.1');
  for (let sent = 0; sent < REQUESTS; sent += 1) {
    socket.write('GET / HTTP/1.1\r\nHost: bench\r\n\r\n');
    await once(socket, 'data');
  }
  socket.destroy();
}

/** Microseconds for a request. */
async function request(env) {
  const server = start(['-e', SERVER], env);
  const port = await message(server);
  async function load() {
    await Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port)));
    server.send('usage');
    return millis(await message(server));
  }
  const warm = await load();
  const took = (await load()) - warm;
  server.kill('SIGKILL');
  return (took * 1e3) / (CONNECTIONS * REQUESTS);
}

async function drain(env) {
  const app = start(['-e', DRAIN], env);
  await message(app);
  app.kill();
  return millis(await message(app));
}

/** Resident mebibytes. */
async function soak(env) {
  const [line] = await once(start(['--expose-gc', 'programs/soak.js'], env).stdout, 'data');
  return JSON.parse(line).resident / 2 ** 20;
}

/** The median without the probe, and that times the median ratio of neighbouring runs, which cancels drift. */
async function sideBySide(rounds, measure) {
  const pairs = [];
  for (let round = 0; round < rounds; round += 1) {
    fs.rmSync(journal, { force: true });
    pairs.push([await measure(probed), await measure(process.env)]);
  }
  const bare = median(pairs.map(([, without]) => without));
  return [bare * median(pairs.map(([withProbe, without]) => withProbe / without)), bare];
}

const ROUNDS = new Map([
  [emptyStart, 200],
  [serviceStart, 30],
  [request, 30],
  [drain, 9],
  [soak, 5],
]);

async function main() {
  const chosen = process.argv.slice(3);
  const figures = {};
  for (const [measure, rounds] of ROUNDS) {
    if (chosen.length === 0 || chosen.includes(measure.name)) figures[measure.name] = await sideBySide(rounds, measure);
  }
  console.log(JSON.stringify(figures));
}

main();

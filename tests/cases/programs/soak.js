// Makes and ends timers, listeners, servers, requests, threads and children that each hold a payload.
// Prints how many payloads of each kind outlive a full collection, and the size of the heap. Needs --expose-gc.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const http2 = require('node:http2');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');

const probe = globalThis[Symbol.for('lastgasp')];
const listening = (server) => once(server.listen(0, '127.0.0.1'), 'listening').then(() => server.address().port);
const closed = (server) => new Promise((resolve) => server.close(resolve));

// Each is called with the payload as `this`, which a remembered call site would hold.
const kinds = {
  async interval() {
    clearInterval(setInterval(() => this, 1000, this));
  },
  async timeout() {
    clearTimeout(setTimeout(() => this, 1000, this));
  },
  async listener() {
    const listener = () => this;
    process.on('SIGINT', listener).off('SIGINT', listener);
  },
  async step() {
    const dispose = () => Object.assign(new Promise(() => {}), { payload: this });
    if (probe && process.argv[2] !== 'stopping') probe.step('reload', { instance: this }, dispose);
  },
  async server() {
    const server = http.createServer((request, response) => response.end(typeof this));
    const [response] = await once(
      http.get({ port: await listening(server), host: '127.0.0.1', agent: false }),
      'response',
    );
    await once(response.resume(), 'end');
    await closed(server);
  },
  async http2() {
    const server = http2.createServer((request, response) => response.end(typeof this));
    const session = http2.connect(`http://127.0.0.1:${await listening(server)}`);
    await once(session.request().resume(), 'close');
    session.close();
    await closed(server);
  },
  async child() {
    await once(Object.assign(spawn('true'), { payload: this }), 'close');
  },
  async thread() {
    await once(Object.assign(new Worker('', { eval: true }), { payload: this }), 'exit');
  },
};
const ROUNDS = {
  interval: 3000,
  timeout: 3000,
  listener: 1000,
  step: 1000,
  server: 40,
  http2: 20,
  child: 20,
  thread: 3,
};

async function use(kind) {
  const payload = { rows: new Array(1000).fill(0.5) };
  await kinds[kind].call(payload);
  return new WeakRef(payload);
}

async function soak() {
  const payloads = {};
  for (const kind of Object.keys(kinds)) {
    payloads[kind] = [];
    for (let round = 0; round < ROUNDS[kind]; round += 1) payloads[kind].push(await use(kind));
  }
  for (let round = 0; round < 3; round += 1) await sleep(20).then(() => globalThis.gc());
  const count = (references) => references.filter((reference) => reference.deref()).length;
  const kept = Object.fromEntries(Object.keys(kinds).map((kind) => [kind, count(payloads[kind])]));
  console.log(JSON.stringify({ kept, heap: process.memoryUsage().heapUsed, resident: process.memoryUsage.rss() }));
  process.exit(0);
}

if (process.argv[2] === 'stopping') {
  setInterval(() => {}, 1000);
  process.on('SIGTERM', soak).kill(process.pid);
} else {
  soak();
}

// Holds requests open until the signal. It then answers each as its path says: /ok, /fail, /cut or /never.
// With `client`, it is the other side: it opens COUNT requests, and prints what became of them.
const cluster = require('node:cluster');
const { once } = require('node:events');
const http = require('node:http');
const http2 = require('node:http2');

const [role, protocol] = process.argv.slice(2);
const COUNT = 2000;
const PATHS = ['/ok', '/ok', '/ok', '/ok', '/fail', '/fail', '/cut', '/never', '/never', '/leave'];
const url = `http://127.0.0.1:${process.env.PORT}`;

function serve() {
  const held = new Set();
  const server = (protocol === 'http2' ? http2 : http).createServer((request, response) => {
    held.add(response);
    response.on('close', () => held.delete(response) && request.url === '/leave' && console.log('left'));
    console.log('held');
  });
  server.listen({ port: process.env.PORT, host: '127.0.0.1', backlog: COUNT }, () => console.log('listening'));

  async function answer() {
    const chosen = [...held].filter(({ req }) => req.url !== '/never');
    const closes = chosen.map((response) => new Promise((resolve) => response.on('close', resolve)));
    for (const response of chosen) {
      if (response.req.url === '/cut') response.destroy();
      else response.writeHead(response.req.url === '/ok' ? 200 : 500).end();
    }
    await Promise.all(closes);
  }
  return answer;
}

async function client() {
  const session = protocol === 'http2' ? http2.connect(url).on('error', () => {}) : undefined;
  const send = (path) => {
    const request = session ? session.request({ ':path': path }).resume() : http.get(url + path, { agent: false });
    if (path === '/leave') process.once('SIGUSR2', () => request.destroy());
    return new Promise((resolve) => {
      request.on('response', (response) => resolve(response[':status'] ?? response.resume().statusCode));
      request.on('error', () => {}).on('close', () => resolve(path === '/leave' ? 'left' : 'cut'));
    });
  };
  process.setMaxListeners(0);
  const fates = await Promise.all(Array.from({ length: COUNT }, (_, index) => send(PATHS[index % PATHS.length])));
  const count = (fate) => fates.filter((other) => other === fate).length;
  console.log(JSON.stringify({ finished: count(200), failed: count(500), cut: count('cut') }));
}

if (role === 'client') {
  client();
} else if (role === 'cluster' && cluster.isPrimary) {
  // The workers hear no signal, and answer before anything of theirs closes.
  const workers = [cluster.fork(), cluster.fork()];
  process.on('SIGTERM', async () => {
    for (const worker of workers) {
      worker.send('stop');
      await once(worker, 'exit');
    }
  });
} else {
  const answer = serve();
  process.on(cluster.isWorker ? 'message' : 'SIGTERM', () => answer().then(() => process.exit(0)));
}

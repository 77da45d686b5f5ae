// The routes that most programs here serve.
const { setTimeout: sleep } = require('node:timers/promises');

const streams = new Set();

/** Waits in slices, so that a stalled machine cannot use the time up. */
async function pause(ms) {
  for (let left = ms; left > 0; left -= 100) await sleep(100);
}

/** `afterWait` runs before /slow answers. KEEP_ALIVE leaves the connection open afterwards. */
function routes(afterWait = () => {}) {
  return async (req, res) => {
    const url = new URL(req.url, 'http://127.0.0.1');
    if (url.pathname === '/events') {
      res.writeHead(200, { 'Content-Type': 'text/event-stream' });
      res.write('data: hello\n\n');
      streams.add(res);
      return;
    }
    if (url.pathname === '/log') return void res.writeHead(200, { 'Content-Type': 'text/plain' }).write('started\n');
    const ms = Number(url.searchParams.get('ms'));
    if (url.pathname === '/spin') for (const until = Date.now() + ms; Date.now() < until;);
    if (url.pathname === '/slow') {
      await pause(ms);
      try {
        await afterWait();
      } catch {
        res.statusCode = 500;
      }
    }
    if (!process.env.KEEP_ALIVE && req.httpVersionMajor === 1) res.setHeader('Connection', 'close');
    res.end('ok');
  };
}

const listen = (server) => server.listen(process.env.PORT, '127.0.0.1');
const serve = (afterWait) => listen(require('node:http').createServer(routes(afterWait)));
const closed = (server) => new Promise((resolve) => server.close(resolve));
const step = (...args) => globalThis[Symbol.for('lastgasp')].step(...args);

/** Runs the style that the first argument names. */
const choose = (styles) => styles[process.argv[2]]();

module.exports = { routes, listen, serve, closed, step, choose, sleep, pause, streams };

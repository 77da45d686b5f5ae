// Shutdowns written by hand on Node's own modules.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { serve, closed, step, choose, sleep, streams } = require('./routes');

const onTerm = (listener) => process.on('SIGTERM', listener);
const drainThenExit = (server) => onTerm(() => server.close(() => process.exit(0)));
const helper = () => spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });

choose({
  'close-then-exit': () => drainThenExit(serve()),
  'await-close-event'() {
    const server = serve();
    process.once('SIGTERM', async () => {
      await once(server.close(), 'close');
      process.exit(143);
    });
  },
  're-raise'() {
    const server = serve();
    process.once('SIGTERM', () => server.close(() => process.kill(process.pid, 'SIGTERM')));
  },
  're-raise-to-own-listener'() {
    const server = serve();
    onTerm(() => (server.listening ? server.close(() => raiseAndWait()) : process.exit(0)));
    function raiseAndWait() {
      process.kill(process.pid, 'SIGTERM');
      setTimeout(() => {}, 5000);
    }
  },
  'close-twice'() {
    const server = serve();
    onTerm(() => server.close().close());
  },
  'close-without-waiting'() {
    const server = serve();
    onTerm(() => {
      server.close();
      process.exit(0);
    });
  },
  'logging-listeners'() {
    onTerm((signal) => console.log(`got ${signal}`));
    drainThenExit(serve());
    onTerm(async () => console.error('stopping'));
  },
  'guarded-listeners'() {
    const server = serve();
    let stopping;
    const stop = () => (stopping ??= closed(server).then(() => step('cache', {}, () => sleep(20))));
    onTerm(() => void stop());
    onTerm(() => void stop());
  },
  'shared-promise'() {
    const server = serve();
    let stopping;
    const stop = () => (stopping ??= closed(server));
    onTerm(async () => {
      await stop();
      process.exit(0);
    });
    onTerm(async () => console.log('stopped', await stop()));
  },
  watchdog() {
    const server = serve();
    onTerm(() => setTimeout(() => process.exit(1), 20_000));
    drainThenExit(server);
  },
  'two-servers'() {
    const servers = [serve(), require('node:http').createServer().listen(0, '127.0.0.1')];
    for (const server of servers) onTerm(() => server.close());
  },
  'polled-flag'() {
    const server = serve();
    let stopping = false;
    onTerm(() => (stopping = true));
    setInterval(() => stopping && server.listening && server.close(() => process.exit(0)), 20);
  },
  'count-requests'() {
    let running = 0;
    serve().on('request', (req, res) => {
      running += 1;
      res.on('close', () => (running -= 1));
    });
    onTerm(async () => {
      while (running > 0) await sleep(20);
      process.exit(0);
    });
  },
  'drain-in-a-step'() {
    const server = serve();
    onTerm(async () => {
      step('readiness', {}, () => {});
      await step('front door', { timeout: 20 }, () => step('inner', {}, () => closed(server)));
      for (const instance of [1, 2]) await step('worker', { instance }, () => step('listeners', () => {}));
    });
  },
  'end-streams'() {
    const server = serve();
    onTerm(() => {
      for (const stream of streams) stream.end('data: bye\n\n');
      server.close();
      setTimeout(() => server.closeAllConnections(), 50);
    });
  },
  'stop-helper'() {
    const [server, child] = [serve(), helper()];
    onTerm(() => server.close(() => child.kill()));
  },
  'nothing-to-close'() {
    setInterval(() => {}, 1000);
    onTerm(() => process.exit(0));
  },

  'exit-at-once'() {
    serve();
    onTerm(() => process.exit(0));
  },
  'no-listener-with-helper'() {
    serve();
    helper();
  },
  'hook-first'() {
    const server = serve();
    onTerm(async () => {
      await step('cache', {}, () => sleep(20));
      server.close();
    });
  },
  'both-close'() {
    const server = serve();
    onTerm(() => server.close());
    onTerm(() => server.close());
  },
  'first-listener-exits'() {
    onTerm(() => process.exit(0));
    drainThenExit(serve());
  },
  'exit-cuts-flush'() {
    drainThenExit(serve());
    onTerm(async function flushTraces() {
      await sleep(20_000);
    });
  },
  'exit-cuts-callback'() {
    const server = serve();
    onTerm(() => server.close(() => setTimeout(() => console.log('flushed'), 4000)));
    onTerm(() => setTimeout(() => process.exit(0), 500));
  },
  'blocking-callback'() {
    const server = serve();
    onTerm(() => server.close(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)));
  },
  'forgotten-interval'() {
    const server = serve();
    setInterval(() => {}, 1234);
    onTerm(() => server.close());
  },
  'forgotten-child'() {
    const server = serve();
    helper();
    onTerm(() => server.close());
  },
  'slow-async-handler'() {
    const server = serve();
    onTerm(async () => {
      await closed(server);
      await sleep(60_000);
    });
  },
  'slow-callback-handler'() {
    const server = serve();
    onTerm(() => server.close(() => setTimeout(() => process.exit(0), 60_000)));
  },
  'own-timeout'() {
    const server = serve();
    onTerm(() => {
      server.close();
      setTimeout(() => process.exit(Number(process.env.STATUS ?? 1)), 2500).unref();
    });
  },
  crash() {
    const server = serve();
    onTerm(() => server.close(() => Promise.reject(new Error('cannot reach postgres://app:hunter2@db/x'))));
  },
});

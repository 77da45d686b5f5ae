// Shutdowns in which code is still waiting at the end. A comment in capitals marks a line that a test looks for.
const { execFileSync } = require('node:child_process');
const { serve, closed, step, choose, sleep } = require('./routes');

const onTerm = (listener) => process.on('SIGTERM', listener);
const never = () => new Promise(() => {});
const drainThenExit = (server) => onTerm(() => server.close(() => process.exit(0)));

class Ledger {
  async close() {
    await sleep(10);
    await this.flush();
  }

  async flush() {
    await never(); // STUCK
  }
}

function compress() {
  for (const until = Date.now() + 60_000; Date.now() < until;); // SPINS
}

function match() {
  return /^(a+)+$/.test(`${'a'.repeat(64)}b`); // MATCHES
}

function backUp() {
  execFileSync('sleep', ['60']); // BLOCKS
}

async function churn() {
  for (let round = 0; round < 200_000; round += 1) await round;
}

function afterDrain(cleanUp) {
  const server = serve();
  setInterval(() => {}, 1000);
  onTerm(async () => {
    await closed(server);
    await cleanUp();
    process.exit(0);
  });
}

choose({
  'stuck-listener': () => afterDrain(() => new Ledger().close()),
  'stuck-step': () => afterDrain(() => step('ledger', {}, () => new Ledger().close())),
  'stuck-after-busy-step': () => afterDrain(() => step('rows', {}, churn).then(() => new Ledger().close())),
  'stuck-since-before'() {
    const jobs = [];
    jobs.push(new Ledger().close().finally(() => jobs.pop()));
    afterDrain(async function drainJobs() {
      await Promise.all(jobs);
    });
  },
  async 'stuck-after-awaited-signal'() {
    const server = serve();
    setInterval(() => {}, 1000);
    await new Promise(onTerm);
    await closed(server);
    await new Ledger().close();
  },
  'stuck-request': () => drainThenExit(serve(() => new Ledger().close())),
  'stuck-and-idle'() {
    const server = serve();
    onTerm(() => server.close(() => new Ledger().close()));
  },
  spins: () => afterDrain(compress),
  backtracks: () => afterDrain(match),
  'blocks-before-signal': () => drainThenExit(serve(backUp)),
  'failing-step'() {
    async function release() {
      await sleep(1);
      throw new Error('lease expired'); // THROWS
    }
    afterDrain(() => step('lease', {}, release).catch(() => {}));
  },
  'overdue-step'() {
    async function upload() {
      await sleep(900); // OVERDUE
    }
    afterDrain(() => step('upload', { timeout: 0.1 }, upload));
  },

  'async-watchdog'() {
    onTerm(async () => {
      await sleep(4000);
      console.error('too slow');
      process.exit(1);
    });
    drainThenExit(serve());
  },
  'watchdog-function'() {
    const delay = async (ms) => await sleep(ms);
    async function escalate(server) {
      await delay(3000);
      server.closeAllConnections();
    }
    const server = serve();
    onTerm(() => escalate(server.close(() => process.exit(0))) && undefined);
  },
  'lost-race'() {
    async function limit() {
      await sleep(10);
      await never();
    }
    afterDrain(() => Promise.race([sleep(50), limit()]));
  },
  'progress-loop'() {
    async function report() {
      for (;;) {
        await sleep(1000);
        console.log('still stopping');
      }
    }
    afterDrain(() => void report());
  },
  'exit-inside-awaited-close'() {
    const server = serve();
    onTerm(async () => {
      await new Promise(() => server.close(() => process.exit(0)));
    });
  },
  'exit-inside-awaited-callback'() {
    const finish = () => new Promise(() => require('node:fs').stat('.', () => process.exit(0)));
    afterDrain(finish);
  },
  'exit-inside-awaited-then': () => afterDrain(() => sleep(10).then(() => process.exit(0))),
  'exit-inside-awaited-timer': () => afterDrain(() => new Promise(() => setTimeout(process.exit, 10, 0))),
  'settled-in-exit-listener'() {
    const stopped = Promise.resolve();
    process.on('exit', async () => await stopped);
    drainThenExit(serve());
  },
  'steps-after-busy-code'() {
    async function stop() {
      await churn();
      await step('flush', {}, () => {});
    }
    afterDrain(() => Promise.all([1, 2].map((instance) => step('shard', { instance }, stop))));
  },
});

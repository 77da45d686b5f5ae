// A primary with two workers, which it stops by a signal, by a message, or not at all.
const cluster = require('node:cluster');
const { once } = require('node:events');
const { serve, closed, step, sleep } = require('./routes');

const style = process.argv[2];

if (cluster.isPrimary) {
  const workers = [cluster.fork(), cluster.fork()];
  const stop = { signal: (worker) => worker.process.kill(), message: (worker) => worker.send('stop') }[style];
  if (stop) process.on('SIGTERM', () => workers.forEach(stop));
  // The port opens only once both have started.
  Promise.all(workers.map((worker) => once(worker, 'message'))).then(() => {
    for (const worker of workers) worker.send('listen');
  });
} else {
  process.send('started');
  process.once('message', () => {
    const server = serve();
    const stop = async () => {
      await closed(server);
      await step('cache', {}, () => sleep(20));
      if (process.env.CRASH) throw new Error('cannot flush');
      process.exit(0);
    };
    process.on('SIGTERM', stop).on('message', stop);
  });
}

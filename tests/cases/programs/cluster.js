// A primary with two workers, which it stops by a signal, by a message, or not at all.
const cluster = require('node:cluster');
const { serve, closed, step, sleep } = require('./routes');

const style = process.argv[2];

if (cluster.isPrimary) {
  const workers = [cluster.fork(), cluster.fork()];
  const stop = { signal: (worker) => worker.process.kill(), message: (worker) => worker.send('stop') }[style];
  if (stop) process.on('SIGTERM', () => workers.forEach(stop));
} else {
  const server = serve();
  const stop = async () => {
    await closed(server);
    await step('cache', {}, () => sleep(20));
    process.exit(0);
  };
  process.on('SIGTERM', stop).on('message', stop);
}

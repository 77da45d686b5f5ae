// Shutdowns of an app with PostgreSQL, Redis or a BullMQ worker. With EARLY, the store closes before the drain.
const { serve, closed, choose, pause } = require('./routes');

const { DATABASE_URL: connectionString, REDIS_URL, EARLY } = process.env;

function serveWith(use, close) {
  const server = serve(use);
  process.on('SIGTERM', async () => {
    if (EARLY) await close();
    await closed(server);
    if (!EARLY) await close();
  });
}

async function worker(stop) {
  const { Queue, Worker } = require('bullmq');
  const connection = { host: '127.0.0.1', port: Number(new URL(REDIS_URL).port) };
  const name = `mail-${process.argv[2]}`;
  const queue = new Queue(name, { connection });
  const worker = new Worker(name, () => pause(2000), { connection });
  worker.once('active', () => {
    const server = serve();
    process.on('SIGTERM', () => stop(server, worker, queue));
  });
  await queue.add('welcome', {});
}

choose({
  pool() {
    const pool = new (require('pg').Pool)({ connectionString });
    serveWith(
      () => pool.query('select 1'),
      () => pool.end(),
    );
  },
  async client() {
    const client = new (require('pg').Client)({ connectionString });
    await client.connect();
    serveWith(
      () => client.query('select 1'),
      () => new Promise((resolve) => client.end(resolve)),
    );
  },
  async 'pool-waits-for-its-client'() {
    const pool = new (require('pg').Pool)({ connectionString });
    const lent = await pool.connect();
    serveWith(
      () => lent.query('select 1').finally(() => lent.release()),
      () => pool.end(),
    );
  },
  async 'pool-with-a-leaked-client'() {
    const pool = new (require('pg').Pool)({ connectionString });
    await pool.connect();
    serveWith(undefined, () => pool.end());
  },
  redis() {
    const redis = new (require('ioredis'))(REDIS_URL);
    serveWith(
      () => redis.get('key'),
      () => redis.quit(),
    );
  },
  'redis-left-open'() {
    new (require('ioredis'))(REDIS_URL).once('ready', () => serveWith(undefined, () => {}));
  },
  worker: () =>
    worker(async (server, worker, queue) => {
      await Promise.all([closed(server), worker.close(), worker.close(), queue.close()]);
    }),
  'worker-left-running': () => worker((server) => server.close(() => process.exit(0))),
});

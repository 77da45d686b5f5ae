// Shutdowns by the libraries that are made for it.
const http = require('node:http');
const { routes, listen, serve, closed, choose, sleep, pause } = require('./routes');

function fastify(options) {
  const app = require('fastify')(options);
  app.get('/health', async () => 'ok');
  app.get('/slow', (request, reply) =>
    pause(Number(request.query.ms)).then(() => void reply.header('Connection', 'close').send('ok')),
  );
  app.addHook('onClose', async function flushCache() {
    await sleep(20);
    if (process.env.HOOK === 'rejects') throw new Error('cache is gone');
  });
  app.register(async (plugin) => {
    plugin.addHook('onClose', function closeMailer(instance, done) {
      if (process.env.HOOK !== 'hangs') setTimeout(done, 20);
    });
    for (const name of ['a', 'b']) plugin.addHook('onClose', async () => name);
  });
  app.listen({ port: Number(process.env.PORT), host: 'localhost' });
  return app;
}

function terminus(server) {
  require('@godaddy/terminus').createTerminus(server, { timeout: 20_000, onSignal: () => sleep(20) });
  return server;
}

choose({
  fastify() {
    const app = fastify();
    process.once('SIGTERM', () => app.close().catch(() => process.exit(1)));
  },
  'close-with-grace'() {
    const app = fastify();
    require('close-with-grace')({ delay: 20_000 }, () => app.close());
  },
  'fastify-forced'() {
    const app = fastify({ forceCloseConnections: true });
    process.once('SIGTERM', () => app.close());
  },
  koa() {
    const app = new (require('koa'))();
    app.use(async (context) => {
      context.body = await pause(Number(context.query.ms ?? 0), 'ok');
    });
    const terminator = require('http-terminator').createHttpTerminator({
      server: listen(app),
      gracefulTerminationTimeout: 20_000,
    });
    process.on('SIGTERM', () => terminator.terminate());
  },
  terminus: () => terminus(serve()),
  'terminus-and-own-listener'() {
    const server = terminus(serve());
    process.on('SIGTERM', () => server.close());
  },
  'signal-exit'() {
    require('signal-exit').onExit(() => console.log('lock released'));
    const server = serve();
    process.on('SIGTERM', () => server.close(() => process.exit(0)));
  },
  'signal-exit-alone'() {
    require('signal-exit').onExit(() => console.log('lock released'));
    serve();
  },
  'signal-exit-without-server'() {
    require('signal-exit').onExit(() => console.log('lock released'));
    setInterval(() => {}, 1000);
  },
  websockets() {
    const { WebSocket, WebSocketServer } = require('ws');
    const server = http.createServer(routes());
    const sockets = new WebSocketServer({ server });
    listen(server).on('listening', () => new WebSocket(`ws://127.0.0.1:${process.env.PORT}`));
    process.on('SIGTERM', async () => {
      if (!process.env.FORGET) for (const client of sockets.clients) client.close(1001);
      await closed(server);
    });
  },
});

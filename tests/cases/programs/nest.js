// One Nest app for any version of Nest. `start` takes the modules of that version.
const { setTimeout: sleep } = require('node:timers/promises');

class Ledger {
  async onModuleDestroy() {
    await sleep(20);
  }
  beforeApplicationShutdown() {}
  async onApplicationShutdown() {
    await sleep(20);
  }
}
class SubLedger extends Ledger {
  async onModuleDestroy() {
    await super.onModuleDestroy();
  }
}
class AppModule {
  onApplicationShutdown() {}
}

/** Arguments name who listens for the signal: `hooks` is Nest, `drain` is a listener that drains first. */
exports.start = async ({ Module }, { NestFactory }, adapter) => {
  const providers = [
    Ledger,
    SubLedger,
    { provide: 'second ledger', useClass: Ledger },
    { provide: 'alias', useExisting: Ledger },
    { provide: 'Outbox', useValue: { onApplicationShutdown() {} } },
  ];
  Module({ providers })(AppModule);
  const app = await NestFactory.create(AppModule, ...(adapter ? [adapter] : []), { logger: ['error'] });
  app.use(require('./routes').routes());
  if (process.argv.includes('hooks')) app.enableShutdownHooks();
  if (process.argv.includes('drain')) process.on('SIGTERM', () => app.getHttpServer().close(() => app.close()));
  await app.listen(process.env.PORT, '127.0.0.1');
};

if (require.main === module) {
  require('reflect-metadata');
  const adapter = process.argv.includes('fastify') && new (require('@nestjs/platform-fastify').FastifyAdapter)();
  exports.start(require('@nestjs/common'), require('@nestjs/core'), adapter);
}

const { setTimeout: sleep } = require('node:timers/promises');

class Consumer {
  inFlight = 0;

  async deliver(message) {
    this.inFlight += 1;
    await JSON.parse(message);
    this.inFlight -= 1;
  }

  async close() {
    while (this.inFlight > 0) await sleep(20);
  }
}

const consumer = new Consumer();
consumer.deliver('{').catch(() => console.log('bad message'));
const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

async function shutdown() {
  server.close();
  await consumer.close();
  process.exit(0);
}
process.on('SIGTERM', () => void shutdown());

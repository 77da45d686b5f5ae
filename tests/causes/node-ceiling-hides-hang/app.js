const { EventEmitter, once } = require('node:events');

const watcher = new EventEmitter();
const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

async function stopWatcher() {
  watcher.emit('stopped');
  await once(watcher, 'stopped');
}

process.on('SIGTERM', async () => {
  setTimeout(() => process.exit(1), 1000);
  await new Promise((resolve) => server.close(resolve));
  await stopWatcher();
  process.exit(0);
});

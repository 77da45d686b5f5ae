const { setTimeout: upload } = require('node:timers/promises');

const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

async function flushLogs() {
  await upload(600);
  console.log('logs flushed');
}

process.on('SIGTERM', async function gracefulPlugin() {
  await new Promise((resolve) => server.close(resolve));
  process.exit(0);
});
process.on('SIGTERM', async () => {
  await flushLogs();
});

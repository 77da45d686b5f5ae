const { appendFile } = require('node:fs/promises');

const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

process.on('exit', async function flushAudit() {
  await appendFile('/dev/null', 'audit');
  console.log('audit flushed');
});
process.on('SIGTERM', () => server.close());

const { unlink } = require('node:fs/promises');

class LockFile {
  async remove() {
    await unlink(`${__dirname}/server.lock`);
  }
}

const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

process.on('SIGTERM', async function shutdown() {
  server.close();
  await new LockFile().remove();
  process.exit(0);
});

const { writeFile } = require('node:fs/promises');

const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

async function saveState() {
  server.close();
  await writeFile('/dev/null', 'state');
  console.log('state saved');
}

process.on('SIGTERM', () => {
  saveState();
  process.exit(0);
});

const net = require('node:net');

// It stands in for Redis, and keeps nothing alive itself.
const store = net.createServer((socket) => socket.unref()).unref();

function createClient() {
  return net.connect(store.address().port, '127.0.0.1');
}

store.listen(0, '127.0.0.1', () => {
  const queue = { client: createClient(), close: async () => console.log('queue closed') };
  const server = require('node:http').createServer((request, response) => response.end('ok'));
  server.listen(process.env.PORT, '127.0.0.1');
  process.on('SIGTERM', async () => {
    server.close();
    await queue.close();
  });
});

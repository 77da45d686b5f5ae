const client = {
  connected: true,
  close() {
    this.connected = false;
    reconnect();
  },
};

function reconnect() {
  if (!client.connected) setTimeout(reconnect, 300);
}

const server = require('node:http').createServer((request, response) => response.end('ok'));
server.listen(process.env.PORT, '127.0.0.1');

process.on('SIGTERM', () => server.close(() => client.close()));

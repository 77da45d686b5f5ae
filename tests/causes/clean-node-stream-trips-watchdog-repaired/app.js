const express = require('../../cases/node_modules/express');

const app = express();
app.get('/health', (req, res) => res.send('ok'));
app.get('/build-log', (req, res) => {
  process.once('SIGTERM', () => res.end());
  res.set('Connection', 'close').type('text').write('started\n');
  const tail = setInterval(() => res.write('still building\n'), 200);
  res.on('close', () => clearInterval(tail));
});
const server = app.listen(process.env.PORT, '127.0.0.1');

process.on('SIGTERM', () => {
  server.close(() => process.exit(0));
  setTimeout(() => {
    console.log('gave up');
    process.exit(1);
  }, 2000).unref();
});

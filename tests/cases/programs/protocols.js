// An HTTP/2 or HTTPS server with a request from a client of its own in flight. PORT opens once that has arrived.
const { execFileSync } = require('node:child_process');
const http2 = require('node:http2');
const https = require('node:https');
const { routes, serve, closed } = require('./routes');

const [protocol, style] = process.argv.slice(2);
const path = '/slow?ms=2000';

function certificate() {
  const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout - -out -';
  return execFileSync('openssl', flags.split(' '), { stdio: 'pipe' });
}

const pem = protocol === 'https' && certificate();
const server = pem ? https.createServer({ key: pem, cert: pem }, routes()) : http2.createServer(routes());
const sessions = new Set();
server.on('session', (session) => sessions.add(session));

server.listen(0, '127.0.0.1', () => {
  const { port } = server.address();
  const request = pem
    ? https.get({ host: '127.0.0.1', servername: 'localhost', port, path, ca: pem }, (response) => response.resume())
    : http2
        .connect(`http://127.0.0.1:${port}`)
        .on('error', () => {})
        .request({ ':path': path })
        .resume();
  request.on('error', () => {});
});

server.once('request', () => {
  const health = serve();
  process.on('SIGTERM', async () => {
    const closing = Promise.all([closed(server), closed(health)]);
    for (const session of sessions) session[style === 'cut' ? 'destroy' : 'close']();
    if (style === 'cut') server.closeAllConnections?.();
    await closing;
    process.exit(0);
  });
});

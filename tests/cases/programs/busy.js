// For each request, adds and removes a listener, opens a timer, and starts a Node child that it stops by a signal.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { serve } = require('./routes');

const CHILD = 'process.on("SIGTERM", () => process.exit(0)); setInterval(() => {}, 1000); console.log("up")';

const server = serve(async () => {
  const listener = () => {};
  process.on('SIGTERM', listener);
  const child = spawn(process.execPath, ['-e', CHILD]);
  await once(child.stdout, 'data');
  child.kill();
  await once(child, 'exit');
  process.off('SIGTERM', listener);
});
process.on('SIGTERM', () => server.close());

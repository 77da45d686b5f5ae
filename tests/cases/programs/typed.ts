// The types move the lines, so only a source map gives the right ones.
import type { Server } from 'node:http';
import { serve } from './routes.js';

interface Closing {
  server: Server;
}

const { server }: Closing = { server: serve() };
process.on('SIGTERM', () => server.close());
if (process.env.SECOND_OWNER) process.on('SIGTERM', () => server.close());

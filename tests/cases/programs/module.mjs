// An ES module with a top-level await.
import { once } from 'node:events';
import process from 'node:process';
import routes from './routes.js';

const server = routes.serve();
await once(process, 'SIGTERM');
await server[Symbol.asyncDispose]();

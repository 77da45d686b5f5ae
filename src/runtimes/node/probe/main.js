'use strict';
// Starts the probe in a process's main thread. It records facts, judges nothing and never changes the app.

const KEY = Symbol.for('lastgasp');

// Node disables chdir in worker threads. Asking node:worker_threads would cost a millisecond of start-up.
const inWorkerThread = 'disabled' in process.chdir;

if (!inWorkerThread && process.env.LASTGASP_JOURNAL && !(KEY in globalThis)) {
  const { safely } = require('./patch');
  // Children are protected first: they inherit NODE_OPTIONS even if the journal cannot be opened.
  safely('child processes', () => require('./children').watch());
  safely('this process', () => {
    require('./role').join();
    Object.defineProperty(globalThis, KEY, { value: { step: require('./steps').step }, configurable: true });
    require('./events').watch();
    // A launcher's own servers, such as the pipe that tsx opens, are not the app's.
    if (require('./launchers').ownName) return;
    safely('servers', () => require('./servers').watch());
    safely('timers and threads', () => require('./holders').watch());
    safely('libraries', () => require('./libraries').watch());
  });
}

'use strict';
// Tells a cluster's workers of the shutdown. One that is stopped later, or by a message, would miss requests until then.

const shutdown = require('../core/shutdown');

// Node gives a message whose `cmd` starts with NODE_ to no listener of the app's.
const NOTICE = { cmd: 'NODE_LASTGASP' };

function tellWorkers() {
  if (!Reflect.get(process, 'moduleLoadList').includes('NativeModule internal/cluster/primary')) return;
  const { workers } = /** @type {any} */ (require('node:cluster'));
  // With a callback, a channel that has closed is no error.
  for (const worker of Object.values(workers)) worker.process.send(NOTICE, () => {});
}

function prepare() {
  shutdown.on('enter', 'cluster workers', tellWorkers);
}

module.exports = { prepare, NOTICE };

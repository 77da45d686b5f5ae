'use strict';
// Switches on the closer watch that a shutdown needs and a serving app must not pay for.

const { setInterval } = require('node:timers');
const journal = require('./journal');
const role = require('./role');
const { safely } = require('./patch');

const LOOK_EVERY_MS = 250;
const LOOKS_PER_ALIVE = 3;

let stopping = false;

function enter() {
  if (stopping) return;
  stopping = true;
  role.announce();
  let looks = 0;
  const look = () => {
    if (!journal.hasBegun()) return;
    if (++looks % LOOKS_PER_ALIVE === 0) journal.write('alive');
    require('./work').sayRunning();
    require('./holders').say();
  };
  setInterval(() => safely('what keeps the process alive', look), LOOK_EVERY_MS).unref();
  safely('requests', () => require('./requests').watch());
  safely('jobs', () => require('./work').sayRunning());
  safely('libraries', () => require('./libraries').scan());
  safely('timers', () => require('./holders').watchTimeouts());
}

/** Whether the service is stopping. A cluster's worker may learn of it by a message, and hear no signal. */
function isActive() {
  if (!stopping && role.isAnnounced() && journal.hasBegun()) enter();
  return stopping;
}

module.exports = { enter, isActive, isStopping: () => stopping };

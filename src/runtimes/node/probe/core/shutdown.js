'use strict';
// Switches on the closer watch that a shutdown needs and a serving app must not pay for.

const { setInterval } = require('node:timers');
const journal = require('./journal');
const { safely } = require('./patch');
const role = require('./role');

/**
 * @typedef {'prepare' | 'enter' | 'look' | 'leave'} Moment
 * `prepare`: the parts register for the other moments. `enter`: this process learns of the shutdown.
 * `look`: four times a second from then on. `leave`: the process is about to end.
 */

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', process.env.LASTGASP_JOURNAL_SIGNAL || 'SIGTERM'];
// SIGQUIT often asks for a dump only.
const SIGNALS = [...new Set([...STOP_SIGNALS, 'SIGQUIT'])];

const LOOK_EVERY_MS = 250;
const LOOKS_PER_ALIVE = 3;

/** @type {{ moment: Moment, what: string, action: () => void }[]} */
const registered = [];
let prepared = false;
let stopping = false;
let looks = 0;

/**
 * @param {Moment} moment
 * @param {string} what What goes unobserved if the action fails.
 * @param {() => void} action
 */
function on(moment, what, action) {
  registered.push({ moment, what, action });
}

/** @param {Moment} now */
function reach(now) {
  for (const { moment, what, action } of registered) if (moment === now) safely(what, action);
}

function look() {
  if (!journal.hasBegun()) return;
  // A process that heard a signal before anyone wrote `begin` may have found no room then.
  if (looks === 0) role.announce();
  if (++looks % LOOKS_PER_ALIVE === 0) journal.write('alive');
  reach('look');
}

function prepare() {
  if (prepared) return;
  prepared = true;
  reach('prepare');
}

function enter() {
  if (stopping) return;
  stopping = true;
  prepare();
  role.announce();
  setInterval(() => safely('the shutdown', look), LOOK_EVERY_MS).unref();
  reach('enter');
}

/** Whether the service is stopping. A cluster's worker may learn of it by a message, and hear no signal. */
function isActive() {
  if (!stopping && role.isMember() && journal.hasBegun()) enter();
  return stopping;
}

/** Under `check`, the probe may be intrusive. */
const isRehearsal = process.env.LASTGASP_REHEARSAL === '1';

module.exports = {
  STOP_SIGNALS,
  SIGNALS,
  isRehearsal,
  on,
  reach,
  prepare,
  enter,
  isActive,
  isStopping: () => stopping,
};

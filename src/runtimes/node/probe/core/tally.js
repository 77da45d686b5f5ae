'use strict';
// Counts the requests that are in flight at any time in the shutdown.

const { setTimeout } = require('node:timers');
const journal = require('./journal');

// A process may be killed at any moment, so a change is soon written. The wait grows, to bound the journal.
const FIRST_WAIT_MS = 2;
const MORE_WAIT_MS = 0.1;

const counts = { finished: 0, failed: 0, cut: 0, running: 0, early: 0, early_failed: 0 };
let lastSaid = JSON.stringify(counts);
let wait = FIRST_WAIT_MS;
let isDue = false;

/** Writes the counts, if they have changed. */
function say() {
  const text = JSON.stringify(counts);
  if (text !== lastSaid) journal.write('tally', counts);
  lastSaid = text;
}

function saySoon() {
  if (isDue) return;
  isDue = true;
  wait += MORE_WAIT_MS;
  setTimeout(() => {
    isDue = false;
    say();
  }, wait).unref();
}

/** @param {boolean} late It arrived after the signal. */
function started(late) {
  counts.running += 1;
  if (!late) counts.early += 1;
  saySoon();
}

/**
 * @param {import('./work').State} state
 * @param {boolean} late
 */
function ended(state, late) {
  counts.running -= 1;
  if (state === 'done') counts.finished += 1;
  if (state === 'cut') counts.cut += 1;
  if (state === 'failed') counts.failed += 1;
  if (state === 'failed' && !late) counts.early_failed += 1;
  if (state === 'left' && !late) counts.early -= 1;
  saySoon();
}

module.exports = { started, ended, say };

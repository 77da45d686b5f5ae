'use strict';
// Writes what keeps the process alive. The adapters know what that is.

const journal = require('./journal');
const leaving = require('./leaving');
const { safely } = require('./patch');
const shutdown = require('./shutdown');

/**
 * @typedef {object} Holder
 * @property {'server' | 'worker' | 'connection' | 'socket' | 'timer' | 'interval' | 'thread' | 'child' | 'other'} kind
 * @property {string} [form]
 * @property {number} [port]
 * @property {number} [millis]
 * @property {string} [label]
 * @property {string} [function]
 * @property {string} [at]
 * @property {number} [owner]
 *
 * @typedef {() => (Holder | undefined)[]} Finder
 */

const MAX_NAMED = 20;

/** @type {Finder[]} */
const holding = [];
/** @type {Finder[]} */
const unclosed = [];
let lastSaid = '';

/** @param {Finder[]} finders */
function find(finders) {
  /** @type {Map<string, Holder & { count: number }>} */
  const folded = new Map();
  for (const holder of finders.flatMap((finder) => safely('holders', finder) ?? [])) {
    const key = JSON.stringify(holder);
    if (holder) folded.set(key, { ...holder, count: (folded.get(key)?.count ?? 0) + 1 });
  }
  // Connections go first, so that a long list of timers cannot push them out.
  const rank = (/** @type {Holder} */ { kind }) => Number(kind !== 'connection');
  return [...folded.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_NAMED);
}

function sayIfChanged() {
  const holders = find(holding);
  const text = JSON.stringify(holders);
  if (text !== lastSaid) journal.write('holding', { holders });
  lastSaid = text;
}

function prepare() {
  shutdown.on('look', 'holders', sayIfChanged);
  leaving.register(() => ({ unclosed: find(unclosed) }));
}

module.exports = {
  prepare,
  /** @param {Finder} finder Gives things that keep the event loop alive. */
  register: (finder) => void holding.push(finder),
  /** @param {Finder} finder Gives servers or workers that nobody has closed. */
  registerUnclosed: (finder) => void unclosed.push(finder),
};

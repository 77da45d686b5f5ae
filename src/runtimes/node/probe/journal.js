'use strict';
// Appends to the journal. Writes are synchronous, because the next tick may never come.

const { constants, fstatSync, openSync, readSync, writeSync } = require('node:fs');

// Taken now, before an app can replace them.
const { now } = Date;
const { stringify } = JSON;

// As in src/journal/limits.rs.
const MAX_JOURNAL_BYTES = 8 << 20;
const MAX_LINE_BYTES = 64 << 10;
const FRAMING = ['launch', 'begin', 'exit', 'dropped'];

const BEGIN = /"event": ?"begin"/;
const MAX_TEXT_LENGTH = 1024;

let descriptor = -1;
let inode = 0;
let searched = 0;
let begun = false;
let dropped = 0;
let saidFull = false;

/** @param {string} path */
function open(path) {
  // Without O_NONBLOCK, a path that names a pipe could freeze the app.
  descriptor = openSync(path, constants.O_RDWR | constants.O_APPEND | constants.O_CREAT | constants.O_NONBLOCK);
  ({ ino: inode, size: searched } = fstatSync(descriptor));
}

/** Throws if the app has closed the descriptor, whose number may now be that of a file of its own. */
function length() {
  const { ino, size } = fstatSync(descriptor);
  if (ino !== inode) throw new Error('the app closed the journal');
  return size;
}

/** Whether any process has written `begin` since this one started. */
function hasBegun() {
  if (begun || descriptor < 0) return begun;
  const size = length();
  if (size <= searched) return false;
  const bytes = Buffer.alloc(Math.min(size - searched, MAX_JOURNAL_BYTES));
  readSync(descriptor, bytes, 0, bytes.length, searched);
  searched += bytes.lastIndexOf('\n') + 1;
  begun = BEGIN.test(bytes.toString('latin1'));
  saidFull &&= !begun;
  return begun;
}

/**
 * Keeps a line short, and free of the lone surrogates that other JSON parsers refuse.
 * @param {string} _key
 * @param {unknown} value
 */
function tidy(_key, value) {
  if (typeof value === 'string') return Buffer.from(value.slice(0, MAX_TEXT_LENGTH)).toString();
  return value === false || value === null ? undefined : value;
}

/**
 * @param {number} bytes
 * @param {boolean} framing
 */
function hasRoom(bytes, framing) {
  const total = length() + bytes;
  if (framing) return true;
  if (bytes > MAX_LINE_BYTES || total > MAX_JOURNAL_BYTES - MAX_LINE_BYTES) return false;
  return total <= MAX_JOURNAL_BYTES / 2 || hasBegun();
}

/**
 * Appends one line. It never throws: what cannot be written is counted.
 * @param {string} event
 * @param {object} [fields]
 */
function write(event, fields) {
  if (descriptor < 0) return;
  const framing = FRAMING.includes(event);
  if (framing && event !== 'dropped') sayDropped();
  try {
    const line = Buffer.from(`${stringify({ t: now() / 1000, event, ...fields, pid: process.pid }, tidy)}\n`);
    if (hasRoom(line.length, framing) && writeSync(descriptor, line) === line.length) return;
  } catch {
    // A full disk is no reason to disturb the app.
  }
  if (framing) return;
  dropped += 1;
  // The first loss is said at once, in case the process is killed.
  if (!saidFull) sayDropped();
  saidFull = true;
}

/** Writes how many events were left out since it last said so. */
function sayDropped() {
  const count = dropped;
  dropped = 0;
  if (count > 0) write('dropped', { count });
}

module.exports = { open, hasBegun, write, sayDropped };

'use strict';
// Appends to the journal. Writes are synchronous, because the next tick may never come.

const { constants, fstatSync, openSync, readSync, writeSync } = require('node:fs');

// Taken now, before an app can replace them.
const { now } = Date;
const { stringify } = JSON;
const { bigint: nanoseconds } = process.hrtime;

// As in src/journal/limits.rs.
const MAX_LINE_BYTES = 64 << 10;
const BEFORE_SHUTDOWN_BYTES = 1 << 20;
const ROUTINE_BYTES = 6 << 20;
const VITAL_BYTES = ROUTINE_BYTES + (960 << 10);
const FRAMING = ['launch', 'begin', 'exit', 'dropped'];
const VITAL = ['tally', 'stacks', 'leaving'];

const BEGIN = /"event": ?"begin"/;
const MAX_TEXT_LENGTH = 1024;

let descriptor = -1;
let inode = 0;
let lifeStart = 0;
let searched = 0;
/** @type {number | undefined} The file's size when this process learned of the shutdown. */
let shutdownStart;
let dropped = 0;
let saidFull = false;

/** The monotonic clock, in seconds. */
const clock = () => Number(nanoseconds() / 1000n) / 1e6;

/**
 * @param {string} path
 * @param {string | number} [start] The offset of this life's `launch`. Without it, earlier lines are not searched.
 * @returns {number} That offset, at most the size of the file.
 */
function open(path, start) {
  // Without O_NONBLOCK, a path that names a pipe could freeze the app.
  descriptor = openSync(path, constants.O_RDWR | constants.O_APPEND | constants.O_CREAT | constants.O_NONBLOCK);
  const { ino, size } = fstatSync(descriptor);
  const isKnown = Number(start) >= 0;
  inode = ino;
  lifeStart = isKnown ? Math.min(Number(start), size) : 0;
  searched = isKnown ? lifeStart : size;
  return lifeStart;
}

/** Throws if the app has closed the descriptor, whose number may now be that of a file of its own. */
function length() {
  const { ino, size } = fstatSync(descriptor);
  if (ino !== inode) throw new Error('the app closed the journal');
  return size;
}

/** Whether any process has written `begin` in this life. */
function hasBegun() {
  if (shutdownStart !== undefined) return true;
  const size = descriptor < 0 ? 0 : length();
  while (searched < size) {
    const bytes = Buffer.alloc(Math.min(size - searched, 2 * MAX_LINE_BYTES));
    readSync(descriptor, bytes, 0, bytes.length, searched);
    if (BEGIN.test(bytes.toString('latin1'))) {
      shutdownStart = size;
      return true;
    }
    const wholeLines = bytes.lastIndexOf('\n') + 1;
    // The last line is still being written.
    if (wholeLines === 0 && searched + bytes.length === size) break;
    searched += wholeLines || bytes.length;
  }
  return false;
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
 * @param {string} event
 * @param {object} [fields]
 * @param {number} [limit] The size that the file may reach.
 */
function append(event, fields, limit = Infinity) {
  const room = Math.min(limit - length(), MAX_LINE_BYTES);
  if (room <= 0) return false;
  const line = Buffer.from(
    `${stringify({ t: now() / 1000, event, ...fields, pid: process.pid, mono: clock() }, tidy)}\n`,
  );
  return line.length <= room && writeSync(descriptor, line) === line.length;
}

/**
 * Appends one line, and tells whether it did. It never throws: what a shutdown cannot write is counted.
 * @param {string} event
 * @param {object} [fields]
 * @param {boolean} [isVital] It may use the room that routine events must leave.
 */
function write(event, fields, isVital = VITAL.includes(event)) {
  if (descriptor < 0) return false;
  const isFraming = FRAMING.includes(event);
  if (event === 'leaving' || (isFraming && event !== 'dropped')) sayDropped();
  try {
    if (isFraming) return append(event, fields);
    if (shutdownStart === undefined && append(event, fields, lifeStart + BEFORE_SHUTDOWN_BYTES)) return true;
    // The caller keeps the fact until the shutdown, so nothing is lost.
    if (!hasBegun()) return false;
    if (append(event, fields, Number(shutdownStart) + (isVital ? VITAL_BYTES : ROUTINE_BYTES))) return true;
  } catch {
    // A full disk is no reason to disturb the app.
    if (isFraming || shutdownStart === undefined) return false;
  }
  dropped += 1;
  // The first loss is said at once, in case the process is killed.
  if (!saidFull) sayDropped();
  saidFull = true;
  return false;
}

/** Writes how many events were left out since it last said so. */
function sayDropped() {
  const count = dropped;
  dropped = 0;
  if (count > 0) write('dropped', { count });
}

module.exports = { clock, open, hasBegun, write };

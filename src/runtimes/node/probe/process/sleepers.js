'use strict';
// Tells code that sleeps in order to give up later from clean-up that waits on a timer.
//
// The two behave alike until they wake, so this reads the source around the `await`. It can only excuse code.

const { readFileSync, statSync } = require('node:fs');
const places = require('../core/places');

const MAX_SOURCE_BYTES = 16 << 20;
const MAX_LINES = 8;
const MAX_FRAMES = 3;
// Clean-up does not pause for longer.
const LONG_MS = 5000;
// Sooner than this, an exit with status 0 is the end of clean-up.
const PATIENT_MS = 2000;

const GIVES_UP =
  /\b(?:throw|reject|abort|\w*kill|destroy|terminate|closeAll|force|warn|fatal|timed? ?out\b)|exit\((?!0?\))/i;
const EXITS = /exit\w*\(/i;
const LOOP = /\b(?:while\s*\(|for\s*\(\s*;\s*;|do\s*\{)/;
const SLEEP = /sleep|delay|wait\w*\(|pause|timeout/i;

/** @type {Map<string, string[]>} */
const sources = new Map();

/** @param {string} path */
function linesOf(path) {
  try {
    if (!sources.has(path) && statSync(path).size <= MAX_SOURCE_BYTES)
      sources.set(path, readFileSync(path, 'utf8').split('\n'));
  } catch {
    // Code that was never in a file is not excused.
  }
  return sources.get(path) ?? [];
}

/**
 * A waiting line, what follows it in its block, and the line that opens that block.
 * @param {import('../core/stack').Call} call
 */
function around(call) {
  const { path, line, column } = places.inSource(call);
  const lines = linesOf(path);
  const own = lines[line - 1] ?? '';
  /** @param {string} text */
  const isOutside = (text) => text.trim() !== '' && text.search(/\S/) < own.search(/\S/);
  const next = lines.slice(line, line + MAX_LINES);
  const end = next.findIndex(isOutside);
  const rest = own.slice(column - 1, column + 300).replace(/^[^;]*;?/, '');
  // A block that ends on the waiting line does not go on below it.
  const following = rest.includes('}') ? rest : [rest, ...next.slice(0, end < 0 ? undefined : end)].join('\n');
  return {
    own: own.slice(Math.max(0, column - 100), column + 100),
    following,
    opening: lines.slice(0, line).findLast(isOutside) ?? '',
  };
}

/** @param {import('../core/awaits').Wait} wait */
function ownCode({ calls }) {
  // A function that has only called the sleeper goes on by itself, so the first that does more than sleep decides.
  const own = calls
    .filter(({ file }) => !places.packageOf(file))
    .slice(0, MAX_FRAMES)
    .map(around);
  return own.find((code) => /\w/.test(code.following) || LOOP.test(code.own + code.opening)) ?? own[0];
}

/** @param {import('../core/awaits').Wait} wait */
function isWatchdog(wait) {
  if (wait.millis === undefined) return false;
  const { following = '' } = ownCode(wait) ?? {};
  return GIVES_UP.test(following) || (wait.millis >= PATIENT_MS && EXITS.test(following));
}

/**
 * Whether a wait on a timer is a watchdog's, or a pause in a loop that polls or logs.
 * @param {import('../core/awaits').Wait} wait
 */
function isIdle(wait) {
  if (Number(wait.millis) >= LONG_MS || isWatchdog(wait)) return true;
  const { own = '', opening = '' } = ownCode(wait) ?? {};
  return SLEEP.test(own) && LOOP.test(own + opening);
}

module.exports = { isWatchdog, isIdle };

'use strict';
// Tells the ways apart in which a process ends.

const leaving = require('../core/leaving');
const { safely } = require('../core/patch');
const role = require('../core/role');
const stack = require('../core/stack');
const standalone = require('./standalone');

/** @type {{ error: unknown } | undefined} */
let crash;

/**
 * Notes an uncaught exception, which ends the process in this tick unless the app handles it.
 * @param {unknown} error
 */
function threw(error) {
  const isHandled = process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback();
  if (!isHandled) crash = { error };
}

/** @param {number} code */
function exiting(code) {
  const calls = stack.below(/(?:^|\.)exit$/);
  if (calls) leaving.say({ how: 'exit', code, calls, ...crash });
  else leaving.say({ how: crash ? 'crash' : 'idle', code, calls: [], ...crash });
}

/**
 * Passes `exit` on to its listeners.
 * @param {number} code
 * @param {() => boolean} emit
 */
function aroundExit(code, emit) {
  // An app may emit the event itself and live on.
  if (!Reflect.get(process, '_exiting')) return emit();
  if (role.isMember()) safely('the exit', () => exiting(Number(code ?? 0)));
  try {
    return emit();
  } finally {
    safely('the exit', () => standalone.exit(process.exitCode ?? code));
  }
}

/**
 * The process is about to die of a signal that it sends itself.
 * @param {string} signal
 * @param {number} number
 */
function raising(signal, number) {
  const code = 128 + number;
  leaving.say({ how: 'raise', code, calls: stack.capture() });
  standalone.exit(code, signal);
}

module.exports = { threw, aroundExit, raising };

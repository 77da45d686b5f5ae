'use strict';
// Finds out how the process ends: by an exit, a crash, a signal of its own, or with nothing left to do.

const context = require('../core/context');
const leaving = require('../core/leaving');
const { before, safely } = require('../core/patch');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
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

/**
 * @param {number} code
 * @returns {import('../core/leaving').Ending}
 */
function describe(code) {
  const calls = stack.below(/(?:^|\.)exit$/);
  const facts = { code, owner: context.current().owner, ...crash };
  return calls ? { how: 'exit', calls, ...facts } : { how: crash ? 'crash' : 'idle', calls: [], ...facts };
}

/**
 * Passes `exit` on to its listeners. The end is written after them, as they may start clean-up, or hang.
 * @param {number} code
 * @param {() => boolean} emit
 */
function aroundExit(code, emit) {
  // An app may emit the event itself and live on.
  if (!Reflect.get(process, '_exiting') || !role.isMember()) return emit();
  const ending = safely('the exit', () => describe(Number(code ?? 0)));
  /** @param {unknown} status */
  const finish = (status) => {
    if (ending) leaving.say({ ...ending, code: Number(status ?? 0) });
    standalone.exit(status);
  };
  // A listener that calls process.exit() never returns to us.
  safely('the exit', () => before(process, 'reallyExit', (_, [status]) => finish(status)));
  try {
    return safely('the exit', shutdown.isActive) ? context.run({ isCleanup: true }, emit) : emit();
  } finally {
    safely('the exit', () => finish(process.exitCode ?? code));
  }
}

/**
 * The process is about to die of a signal that it sends itself.
 * @param {string} signal
 * @param {number} number
 */
function raising(signal, number) {
  const code = 128 + number;
  leaving.say({ how: 'raise', code, calls: stack.capture(), owner: context.current().owner });
  standalone.exit(code, signal);
}

module.exports = { threw, aroundExit, raising };

'use strict';
// Records how the process ends, who ended it, and what was still open.

const journal = require('./journal');
const role = require('./role');
const shutdown = require('./shutdown');
const { safely } = require('./patch');

let said = false;
/** @type {{ error: unknown } | undefined} */
let crash;

/**
 * @param {{ how: 'exit' | 'raise' | 'crash' | 'idle', code: number, error?: string }} ending
 * @param {NodeJS.CallSite[]} [stack]
 */
function say(ending, stack = []) {
  if (said) return;
  said = true;
  if (shutdown.isStopping()) {
    require('./settle').catchUp();
    require('./work').sayRunning();
  }
  const open = [...require('./servers').listening(), ...require('./bullmq').running()].slice(0, 20);
  const { owner } = require('./context').current();
  const waiting = require('./holders').waiting();
  journal.write('leaving', { ...ending, owner, ...require('./site').site(stack), open, waiting });
  journal.sayDropped();
}

/**
 * Notes an uncaught exception, which ends the process in this tick unless the app handles it.
 * @param {unknown} error
 */
function threw(error) {
  if (process.listenerCount('uncaughtException') === 0) crash = { error };
}

/**
 * Passes `exit` on to its listeners.
 * @param {number} code
 * @param {() => boolean} emit
 */
function aroundExit(code, emit) {
  // An app may emit the event itself and live on.
  if (!Reflect.get(process, '_exiting')) return emit();
  safely('the exit', () => {
    // Outside a shutdown this tells that the process, such as a migration or a recycled worker, is gone.
    if (!shutdown.isActive() && !role.isAnnounced()) return;
    const stack = require('./site').below(/(?:^|\.)exit$/);
    const error = crash && require('./secrets').describe(crash.error);
    say({ how: stack ? 'exit' : crash ? 'crash' : 'idle', code: Number(code ?? 0), error }, stack);
  });
  try {
    return emit();
  } finally {
    if (role.isRoot()) safely('the exit', () => require('./standalone').exit(process.exitCode ?? code));
  }
}

/**
 * The process is about to die of a signal that it sends itself.
 * @param {string} signal
 * @param {number} number
 */
function raising(signal, number) {
  const code = 128 + number;
  if (shutdown.isActive() || role.isAnnounced()) say({ how: 'raise', code }, require('./site').frames());
  if (role.isRoot()) require('./standalone').exit(code, signal);
}

module.exports = { threw, aroundExit, raising };

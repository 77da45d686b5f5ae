'use strict';
// Writes how the process ends, who ended it, and what was still open.

const context = require('./context');
const journal = require('./journal');
const { safely } = require('./patch');
const places = require('./places');
const role = require('./role');
const secrets = require('./secrets');
const shutdown = require('./shutdown');

/**
 * @typedef {object} Ending
 * @property {'exit' | 'raise' | 'crash' | 'idle'} how
 * @property {number} code
 * @property {import('./stack').Call[]} calls The code that ended the process.
 * @property {number} [owner] The listener that this goes back to.
 * @property {unknown} [error]
 */

/** @type {((ending: Ending) => object)[]} */
const contributors = [];
let said = false;

/** @param {Ending} ending */
function say(ending) {
  // Outside a shutdown this tells that the process, such as a migration or a recycled worker, is gone.
  if (said || !(shutdown.isActive() || role.isIntroduced())) return;
  said = true;
  if (shutdown.isStopping()) shutdown.reach('leave');
  const { how, code, calls, owner, error } = ending;
  const frames = how === 'crash' ? places.ofError(error) : places.frames(calls);
  const facts = {
    how,
    code,
    error: secrets.describe(error),
    owner,
    ...places.site(calls),
    function: calls[0]?.name,
    stack: frames,
  };
  const deferred = shutdown.isStopping() && !context.isInListenerCall();
  const more = contributors.map((contribute) => safely('the exit', () => contribute(ending)));
  journal.write('leaving', Object.assign({ ...facts, deferred }, ...more));
}

module.exports = {
  say,
  /** @param {(ending: Ending) => object} contribute Gives more fields for `leaving`. */
  register: (contribute) => void contributors.push(contribute),
};

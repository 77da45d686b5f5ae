'use strict';
// Knows who added each signal listener. The same code, added from the same place, is one owner.

const journal = require('./journal');
const role = require('./role');

/**
 * @typedef {object} Claim One owner's listeners for one signal.
 * @property {{ owner: number, signal: string, logs_only: boolean } & import('./site').Site} facts
 * @property {number} count
 * @property {boolean} said Whether the journal has it as present.
 * @property {number} changes
 */

const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGQUIT'];

// An app may add and remove a listener for each request. After two rounds the journal hears no more until the signal.
const MAX_CHANGES = 4;
const MAX_OWNERS = 256;
const MAX_LOGGING_LENGTH = 1000;

/** @type {Map<string, number>} */
const owners = new Map();
/** @type {Map<string | undefined, string>} The first owner at each line. */
const places = new Map();
/** @type {Map<string, Claim>} */
const claims = new Map();
/** @type {Map<string, WeakMap<Function, Claim[]>>} */
const bySignal = new Map(SIGNALS.map((signal) => [signal, new WeakMap()]));

/**
 * Whether a function's source holds logging calls and nothing else.
 * @param {string} source
 */
function onlyLogs(source) {
  if (source.length > MAX_LOGGING_LENGTH) return false;
  const code = source.replace(/(['"`])(?:\\.|(?!\1)[^\\])*\1|\/\/.*/g, '');
  const body = code.replace(/^[^]*?(?:=>|\)\s*(?=\{))/, '');
  const logging = /(?:\w+\.)*(?:log|info|warn|error|debug|trace|std(?:out|err)\.write)\([^()=]*\)/g;
  return /^[\s{};]*$/.test(body.replace(logging, ''));
}

/**
 * @param {Claim} claim
 * @param {boolean} [always]
 */
function say(claim, always = false) {
  const present = claim.count > 0;
  if (present === claim.said || !role.isAnnounced() || (claim.changes >= MAX_CHANGES && !always)) return;
  claim.said = present;
  claim.changes += 1;
  journal.write('listener', { ...claim.facts, removed: !present });
}

/**
 * @param {string} signal
 * @param {Function} listener
 */
function added(signal, listener) {
  const { site, below, callerOf } = require('./site');
  const stack = below(/^_addListener$/) ?? [];
  const place = site(stack);
  const source = Function.prototype.toString.call(listener);
  // Where the app adds listeners through a function of its own, that function's caller tells them apart.
  const caller = place.package ? place.via : callerOf(stack);
  const key = `${place.at} ${caller} ${source.slice(0, MAX_LOGGING_LENGTH)}`;
  if (!places.has(place.at)) places.set(place.at, key);
  if (places.get(place.at) !== key) place.via = caller;
  if (!owners.has(key) && owners.size >= MAX_OWNERS) return role.unobserved('some signal listeners', 'too many');
  const owner = owners.get(key) ?? owners.size + 1;
  owners.set(key, owner);

  const facts = { owner, signal, ...place, logs_only: onlyLogs(source) };
  const claim = claims.get(`${signal} ${owner}`) ?? { facts, count: 0, said: false, changes: 0 };
  claims.set(`${signal} ${owner}`, claim);
  claim.count += 1;
  bySignal.get(signal)?.set(listener, [...claimsOf(signal, listener), claim]);
  say(claim);
}

/**
 * @param {string} signal
 * @param {Function} listener
 */
function removed(signal, listener) {
  const claim = claimsOf(signal, listener).pop();
  if (!claim) return;
  claim.count -= 1;
  say(claim);
}

/**
 * One claim for each time that the listener was added, oldest first.
 * @param {string} signal
 * @param {Function & { listener?: Function }} listener As it was added, or in the wrapper that `once` gives it.
 */
function claimsOf(signal, listener) {
  return bySignal.get(signal)?.get(listener.listener ?? listener) ?? [];
}

/** Brings the journal up to date. */
function sayAll() {
  for (const claim of claims.values()) say(claim, true);
}

module.exports = { SIGNALS, added, removed, claimsOf, sayAll };

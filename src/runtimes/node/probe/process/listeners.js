'use strict';
// Knows who added each signal listener. The same code, added from the same place, is one owner.

const journal = require('../core/journal');
const places = require('../core/places');
const role = require('../core/role');
const shutdown = require('../core/shutdown');
const stack = require('../core/stack');
const logging = require('./logging');

/**
 * @typedef {object} Claim One owner's listeners for one signal.
 * @property {{ owner: number, signal: string, function?: string, logs_only: boolean } & import('../core/places').Site} facts
 * @property {number} count
 * @property {boolean} said Whether the journal has it as present.
 * @property {number} changes
 */

// An app may add and remove a listener for each request. After two rounds the journal hears no more until the signal.
const MAX_CHANGES = 4;
// Nor does it hear of an owner that comes after this many.
const MAX_OWNERS = 256;
const MAX_COMPARED_LENGTH = 1000;

/** @type {Map<string, number>} */
const owners = new Map();
/** @type {Map<string | undefined, string>} The first owner at each line. */
const firstAt = new Map();
/** @type {Map<string, Claim>} */
const claims = new Map();
/** @type {Map<string, WeakMap<Function, Claim[]>>} */
const bySignal = new Map(shutdown.SIGNALS.map((signal) => [signal, new WeakMap()]));
let lastOwner = 0;

/**
 * @param {Claim} claim
 * @param {boolean} [always]
 */
function say(claim, always = false) {
  const present = claim.count > 0;
  if (present === claim.said || !role.isIntroduced() || (claim.changes >= MAX_CHANGES && !always)) return;
  claim.changes += 1;
  if (journal.write('listener', { ...claim.facts, removed: !present })) claim.said = present;
}

/** Forgets the owners that have no listener left, here or in the journal. */
function forgetGone() {
  for (const [key, { count, said }] of claims) if (count === 0 && !said) claims.delete(key);
  const standing = new Set([...claims.values()].map(({ facts }) => facts.owner));
  for (const [key, owner] of owners) if (!standing.has(owner)) owners.delete(key);
  for (const [at, key] of firstAt) if (!owners.has(key)) firstAt.delete(at);
}

/** @param {Function} listener */
function nameOf(listener) {
  const name = Object.getOwnPropertyDescriptor(listener, 'name')?.value;
  return typeof name === 'string' && name ? name.replace(/^(?:bound ?)+/, '') || undefined : undefined;
}

/**
 * @param {string} signal
 * @param {Function} listener
 */
function added(signal, listener) {
  const frames = stack.below(/^_addListener$/) ?? [];
  const place = places.site(frames);
  const source = Function.prototype.toString.call(listener);
  // Where the app adds listeners through a function of its own, that function's caller tells them apart.
  const caller = place.package ? place.via : places.line(frames.slice(1));
  const key = `${place.at} ${caller} ${source.slice(0, MAX_COMPARED_LENGTH)}`;
  if (!owners.has(key) && owners.size >= MAX_OWNERS) {
    forgetGone();
    if (owners.size >= MAX_OWNERS) return role.unobserved('signal listeners', 'limit', MAX_OWNERS);
  }
  if (!firstAt.has(place.at)) firstAt.set(place.at, key);
  if (firstAt.get(place.at) !== key) place.via = caller;
  const owner = owners.get(key) ?? ++lastOwner;
  owners.set(key, owner);

  const facts = { owner, signal, ...place, function: nameOf(listener), logs_only: logging.onlyLogs(source) };
  const changes = owner > MAX_OWNERS && !shutdown.isStopping() ? MAX_CHANGES : 0;
  const claim = claims.get(`${signal} ${owner}`) ?? { facts, count: 0, said: false, changes };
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

role.whenAnnounced(() => claims.forEach((claim) => say(claim, true)));

module.exports = { added, removed, claimsOf };

'use strict';
// This process's place in the service, which decides when it speaks.
//
// The main process speaks from the start. Any other stays silent until it serves something or the shutdown reaches
// it, so that an app which starts a child for each request does not fill the journal.

const ancestry = require('./ancestry');
const journal = require('./journal');

// Only a failure's detail can be new each time.
const MAX_FACTS = 64;

/** @type {import('./ancestry').Ancestor[]} */
let ancestors = [];
/** Only launchers stand between this process and the journal's owner. */
let launched = false;
let member = false;
let introduced = false;
let serving = false;

/** @type {Set<string>} */
const known = new Set();
/** @type {[string, object][]} */
let heldBack = [];
/** @type {(() => void)[]} */
const onAnnounce = [];

/** @param {number} [owner] The process that writes `launch` and `exit`, unless this one does. */
function join(owner) {
  launched = owner === undefined;
  if (owner !== undefined) {
    const found = ancestry.upTo(owner);
    ancestors = found.ancestors;
    launched = found.isWhole && ancestors.every(ancestry.isLauncher) && !process.env.LASTGASP_PROBE_HELPER;
  }
  if (launched) announce();
}

/** Makes this process part of the service, and writes all that it has held back and that there is room for. */
function announce() {
  member = true;
  const { script } = ancestry;
  const version = process.versions.node;
  introduced ||= journal.write('probe', { runtime: 'node', version, script, ancestors }, true);
  if (!introduced) return;
  heldBack = heldBack.filter(([event, fields]) => !journal.write(event, fields));
  for (const speak of onAnnounce) speak();
}

/**
 * Writes a fact once, or keeps it for when this process speaks.
 * @param {string} event
 * @param {object} fields
 */
function sayOnce(event, fields) {
  const key = JSON.stringify(fields);
  if (known.has(key)) return;
  known.add(key);
  if (!introduced || !journal.write(event, fields)) heldBack.push([event, fields]);
}

/**
 * Notes that this process takes requests or jobs.
 * @param {'server' | 'worker'} resource
 */
function serves(resource) {
  serving = true;
  if (!member) announce();
  sayOnce('serving', { resource });
}

/**
 * @param {string} what
 * @param {'version' | 'limit' | 'frozen' | 'failed'} reason
 * @param {unknown} [detail]
 */
function unobserved(what, reason, detail) {
  if (reason === 'failed' && known.size >= MAX_FACTS) return;
  sayOnce('unobserved', { what, reason, detail: detail === undefined ? undefined : String(detail) });
}

/** Whether a signal to this process stops the service. A shell script may start and stop helpers before its app. */
function isMain() {
  return launched && (serving || ancestors.length === 0 || ancestors.some(ancestry.runsTool));
}

module.exports = {
  join,
  announce,
  serves,
  unobserved,
  isMain,
  /** Whether this process is part of the service. */
  isMember: () => member,
  /** Whether the journal knows of it. */
  isIntroduced: () => introduced,
  /** @param {() => void} speak Writes the facts that a part of the probe has held back. */
  whenAnnounced: (speak) => void onAnnounce.push(speak),
};

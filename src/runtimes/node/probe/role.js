'use strict';
// This process's place in the service, which decides what it may write.
//
// The main process speaks from the start. A helper stays silent until it serves something or the shutdown reaches
// it, so that an app which starts a child for each request does not fill the journal.

const journal = require('./journal');
const launchers = require('./launchers');

const MAX_HELD_BACK = 64;

/** @type {'nothing' | 'shells' | 'tools' | 'app'} */
let above = 'app';
let root = false;
let announced = false;
let serving = false;

/** @type {Set<string>} */
const said = new Set();
/** @type {[string, object][]} */
const heldBack = [];

/** Opens the journal, as its root if nobody else is. */
function join() {
  const { LASTGASP_JOURNAL: path = '', LASTGASP_JOURNAL_OWNER: owner, LASTGASP_PROBE_HELPER: helper } = process.env;
  root = !owner;
  if (root) {
    above = 'nothing';
    require('./standalone').launch(path);
  } else {
    journal.open(path);
    above = helper ? 'app' : launchers.between(Number(owner));
  }
  if (above !== 'app') announce();
}

/** Ends this process's silence. */
function announce() {
  if (announced) return;
  announced = true;
  const { ownName: launcher } = launchers;
  journal.write('probe', { node: process.versions.node, parent: process.ppid, launcher, helper: above === 'app' });
  for (const [event, fields] of heldBack.splice(0)) journal.write(event, fields);
  require('./listeners').sayAll();
}

/**
 * Writes a fact once, or keeps it for when this process speaks.
 * @param {string} event
 * @param {object} fields
 */
function sayOnce(event, fields) {
  const key = JSON.stringify(fields);
  if (said.has(key) || said.size >= MAX_HELD_BACK) return;
  said.add(key);
  if (announced) journal.write(event, fields);
  else heldBack.push([event, fields]);
}

/**
 * Notes that this process takes requests or jobs.
 * @param {'server' | 'worker'} resource
 */
function serves(resource) {
  serving = true;
  announce();
  sayOnce('serving', { resource });
}

module.exports = {
  join,
  announce,
  serves,
  /** @type {(what: string, why: string) => void} */
  unobserved: (what, why) => sayOnce('unobserved', { what, why }),
  isAnnounced: () => announced,
  /** Whether this process writes `launch` and `exit`. */
  isRoot: () => root,
  /** Whether a signal to this process stops the service. A script may start and stop helpers before its app. */
  isMain: () => above === 'nothing' || above === 'tools' || (above === 'shells' && serving),
};

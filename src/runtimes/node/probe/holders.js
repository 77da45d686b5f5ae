'use strict';
// Names what keeps the process alive.

const { around, safely, subscribe } = require('./patch');

/**
 * @typedef {'server' | 'connection' | 'socket' | 'timer' | 'interval' | 'thread' | 'child' | 'other'} Kind
 * @typedef {{ kind: Kind, name: string, at?: string, owner?: number }} Holder
 * @typedef {{ stack: NodeJS.CallSite[], owner?: number, late: boolean }} Origin
 */

const MAX_REMEMBERED = 256;
const MAX_NAMED = 20;
const DEPTH = 20;
// A longer timer is taken to be a watchdog, and so is one that a listener sets before it returns.
const MAX_PAUSE_MS = 5000;

/** @type {Map<any, Origin>} Timers and threads, with where each was made. */
const origins = new Map();
let sinceSweep = 0;
let lastSaid = '';

/** @param {any} made */
const isOver = (made) => made._destroyed || made.threadId === -1;

/**
 * @param {any} made
 * @param {number} [owner]
 */
function remember(made, owner) {
  if (++sinceSweep >= MAX_REMEMBERED / 4) {
    sinceSweep = 0;
    for (const known of origins.keys()) if (isOver(known)) origins.delete(known);
  }
  if (origins.size >= MAX_REMEMBERED * (owner === undefined ? 1 : 2) || origins.has(made)) return;
  const late = owner !== undefined && !require('./handlers').isCalling();
  origins.set(made, { stack: require('./site').frames(DEPTH), owner, late });
}

function watch() {
  around(globalThis, 'setInterval', (original, self, args) => {
    const timer = Reflect.apply(original, self, args);
    safely('timers', () => remember(timer));
    return timer;
  });
  subscribe('worker_threads', ({ worker }) => remember(worker));
}

/** Timeouts are too many to follow while the app serves. */
function watchTimeouts() {
  const context = require('./context');
  /** @type {(id: number, type: string, trigger: number, timer: any) => void} */
  const init = (_id, type, _trigger, timer) => {
    if (type === 'Timeout') safely('timers', () => timer.hasRef() && remember(timer, context.current().owner));
  };
  require('node:async_hooks').createHook({ init }).enable();
}

/** @param {any} worker It has no `hasRef` of its own. */
function handleOf(worker) {
  const key = Object.getOwnPropertySymbols(worker).find((symbol) => symbol.description === 'kHandle');
  return key && worker[key];
}

/** @returns {Holder[]} */
function timersAndThreads() {
  const active = process.getActiveResourcesInfo();
  /** @type {Holder[]} */
  const found = [];
  for (const [made, { stack, owner }] of origins) {
    if (isOver(made) || !('threadId' in made ? handleOf(made) : made)?.hasRef()) continue;
    const at = require('./site').line(stack);
    if ('threadId' in made) found.push({ kind: 'thread', name: 'a worker thread', at });
    else if (made._repeat) found.push({ kind: 'interval', name: `an interval of ${made._repeat} ms`, at, owner });
    else found.push({ kind: 'timer', name: `a timer of ${made._idleTimeout} ms`, at, owner });
  }
  const named = found.filter(({ kind }) => kind !== 'thread').length;
  if (active.filter((type) => type === 'Timeout').length > named) found.push({ kind: 'timer', name: 'a timer' });
  return found;
}

/**
 * @param {any} socket One that a server accepted.
 * @returns {Holder | undefined} Nothing if its server still listens or its request is still being worked on.
 */
function connection(socket) {
  const [server, response] = [socket.server ?? socket._server, socket._httpMessage];
  if (!server || server.listening || (response && !response.headersSent)) return undefined;
  const protocol = require('./servers').protocol(server);
  let name = `an open ${protocol} connection`;
  if (response) name = 'a streaming response';
  else if (/^https?$/.test(protocol)) name = socket.parser ? 'an idle keep-alive connection' : 'a WebSocket';
  return { kind: 'connection', name };
}

/**
 * @param {any} handle
 * @returns {Holder | undefined}
 */
function other(handle) {
  const type = handle?.constructor?.name;
  if (handle?.spawnfile) return { kind: 'child', name: `the child process ${handle.spawnfile.replace(/.*\//, '')}` };
  if (handle?.remotePort) return { kind: 'socket', name: `a connection to port ${handle.remotePort}` };
  if (handle?.fd === 0 && handle.readableFlowing) return { kind: 'other', name: 'standard input' };
  if (type === 'Pipe' && process.connected) return { kind: 'other', name: 'the channel to the parent process' };
  if (/^(?:FSWatcher|StatWatcher|FSEvent)$/.test(type)) return { kind: 'other', name: 'a file watcher' };
  if (typeof handle?.addMembership === 'function') return { kind: 'socket', name: 'a UDP socket' };
  return undefined;
}

/** Writes what holds the process, if that has changed. */
function say() {
  const servers = require('./servers');

  const all = [
    ...servers.listening().map((name) => /** @type {Holder} */ ({ kind: 'server', name })),
    ...timersAndThreads(),
    ...servers.connections().map(connection),
    ...servers.handles().map((handle) => (handle?._server ? undefined : other(handle))),
  ];
  /** @type {Map<string, Holder & { count: number }>} */
  const folded = new Map();
  for (const holder of all) {
    const key = JSON.stringify(holder);
    if (holder) folded.set(key, { ...holder, count: (folded.get(key)?.count ?? 0) + 1 });
  }
  // Connections go first, so that a long list of timers cannot push them out.
  const rank = (/** @type {Holder} */ { kind }) => Number(kind !== 'connection');
  const holders = [...folded.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_NAMED);
  const text = JSON.stringify(holders);
  if (text !== lastSaid) require('./journal').write('holding', { holders });
  lastSaid = text;
}

/** The listeners whose clean-up is to go on after a timer. */
function waiting() {
  /** @param {any} timer */
  const isPause = (timer) => !isOver(timer) && timer.hasRef() && !timer._repeat && timer._idleTimeout < MAX_PAUSE_MS;
  return [...new Set([...origins].filter(([made, { late }]) => late && isPause(made)).map(([, { owner }]) => owner))];
}

module.exports = { watch, watchTimeouts, say, waiting };

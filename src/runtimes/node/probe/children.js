'use strict';
// Keeps the probe from children that could not load it, as Node refuses to start without its preload.

const { before, subscribe } = require('./patch');

const VARIABLE = 'NODE_OPTIONS=';
const RESTRICTED =
  /--(?:experimental-)?permission\b|(?:^|[\s/])(?:su|sudo|gosu|su-exec|runuser|setpriv|chroot|bwrap)\s/;
const STARTS_NODE = /(?:^|[\s/])(?:node|nodejs|npm|npx|pnpm|yarn|tsx)(?:["'\s]|$)/;
const PRELOAD = /(?:^|\s)(?:--require|-r)[=\s]+("(?:\\.|[^"])*"|\S+)/g;

const firstUser = process.geteuid?.();

/** @param {{ file: string, args?: string[], envPairs?: string[], uid?: number, gid?: number }} options */
function protect({ file, args = [], envPairs = [], uid, gid }) {
  const index = envPairs.findIndex((pair) => pair.startsWith(VARIABLE));
  if (index < 0) return;
  const value = envPairs[index].slice(VARIABLE.length);
  const command = `${file} ${args.join(' ')} ${value}`;
  const switchesUser = typeof (uid ?? gid) === 'number' || process.geteuid?.() !== firstUser;
  // What a script goes on to start cannot be seen from here. Only a launcher's scripts are taken to be the app.
  const isVisible = require('./launchers').ownName || file === process.execPath || STARTS_NODE.test(command);
  if (isVisible && !switchesUser && !RESTRICTED.test(command)) return;

  const ownName = __filename.slice(__filename.lastIndexOf('/'));
  const rest = value.replace(PRELOAD, (flag, path) => (`/${path.replaceAll('"', '')}`.endsWith(ownName) ? '' : flag));
  if (rest.trim()) envPairs[index] = VARIABLE + rest.trim();
  else envPairs.splice(index, 1);
}

/** The synchronous functions announce nothing, but all go through this binding. */
function synchronousBinding() {
  const quiet = Object.getOwnPropertyDescriptor(process, 'noDeprecation');
  // With --pending-deprecation, asking for a binding would print a warning.
  if (!quiet) Reflect.set(process, 'noDeprecation', true);
  try {
    return Reflect.get(process, 'binding').call(process, 'spawn_sync');
  } finally {
    if (!quiet) Reflect.deleteProperty(process, 'noDeprecation');
  }
}

function watch() {
  let patched = false;
  subscribe('child_process', ({ process: child }) => {
    if (patched) return;
    patched = true;
    const prototype = Object.getPrototypeOf(child);
    before(prototype, 'spawn', (_, [options]) => protect(options));
    before(prototype, 'kill', (self, [signal]) => self._handle && require('./signals').sending(self.pid, signal));
  });
  before(synchronousBinding(), 'spawn', (_, [options]) => protect(options));
}

module.exports = { watch };

'use strict';
// Keeps the probe from children that it would harm. Node refuses to start if it cannot read a preload, and any
// NODE_OPTIONS displaces the options in its configuration and environment files.

const { existsSync, readFileSync, statSync } = require('node:fs');
const { dirname, resolve } = require('node:path');
const ancestry = require('../core/ancestry');
const { before, subscribe } = require('../core/patch');
const signals = require('./signals');

const VARIABLE = 'NODE_OPTIONS=';
const HARMED_FLAG = /--(?:experimental-)?(?:permission|policy|(?:default-)?config-file)(?![\w-])/;
const LOSES_ACCESS = /(?:^|[\s/])(?:su|sudo|gosu|su-exec|runuser|setpriv|chroot|bwrap|firejail)\s/;
const ENVIRONMENT_FILE = /--env-file(?:-if-exists)?[=\s]+["']?([^\s"']+)/g;
const STARTS_NODE = /(?:^|[\s/])(?:node|nodejs|npm|npx|pnpm|yarn|tsx)(?:["'\s]|$)/;
const SCRIPT_NAME = /(?<![\w$./-])(?=[\w$.-]*\/|[\w.-]+\.sh\b)[\w$./-]+/g;
const PRELOAD = /(?:^|\s)(?:--require|-r)[=\s]+("(?:\\.|[^"])*"|\S+)/g;
const MAX_SCRIPTS = 16;
const MAX_SCRIPT_BYTES = 256 << 10;

const firstUser = process.geteuid?.();

/**
 * Whether a command names an environment file that sets NODE_OPTIONS.
 * @param {string} command
 * @param {string} directory
 */
function loadsOptions(command, directory) {
  return [...command.matchAll(ENVIRONMENT_FILE)].some(([, file]) => {
    try {
      const path = resolve(directory, file);
      return statSync(path).isFile() && /^\s*(?:export\s+)?NODE_OPTIONS\s*=/m.test(readFileSync(path, 'utf8'));
    } catch {
      return false;
    }
  });
}

/**
 * A command, followed by the shell scripts that it names and those that they name.
 * @param {string} command
 * @param {string} directory
 */
function withScripts(command, directory) {
  const texts = new Map([[resolve(directory, 'command'), command]]);
  for (const [source, text] of texts) {
    for (const [name] of text.matchAll(SCRIPT_NAME)) {
      const besideIt = resolve(dirname(source), name.replace(/^(?:\$\w+)?\//, ''));
      for (const path of [resolve(directory, name), besideIt]) {
        const script = texts.has(path) || texts.size > MAX_SCRIPTS ? undefined : shellScript(path);
        if (script) texts.set(path, script.replace(/^\s*#.*/gm, ''));
      }
    }
  }
  return [...texts.values()].join('\n');
}

/** @param {string} path */
function shellScript(path) {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile() || file.size > MAX_SCRIPT_BYTES || !(path.endsWith('.sh') || file.mode & 0o111)) return;
    const text = readFileSync(path, 'utf8');
    return path.endsWith('.sh') || /^#!.*sh\b/.test(text) ? text : undefined;
  } catch {
    return undefined;
  }
}

/** @param {{ file: string, args?: string[], envPairs?: string[], cwd?: string, uid?: number, gid?: number }} options */
function protect({ file, args = [], envPairs = [], cwd, uid, gid }) {
  const index = envPairs.findIndex((pair) => pair.startsWith(VARIABLE));
  const value = envPairs[index]?.slice(VARIABLE.length) ?? '';
  // `fork` passes on a probe that was loaded from the command line.
  const argument = args.findIndex((word, position) => word === __filename && args[position - 1] === '--require');
  if (index < 0 && argument < 0) return;
  const command = `${file} ${args.join(' ')} ${value}`;
  const switchesUser = typeof (uid ?? gid) === 'number' || process.geteuid?.() !== firstUser;
  // What another program goes on to start cannot be seen from here. Only a launcher's scripts are taken to be the app.
  const isVisible = ancestry.isTool || file === process.execPath || STARTS_NODE.test(command);
  const text = isVisible && file !== process.execPath ? withScripts(command, cwd ?? '.') : command;
  const isHarmed = HARMED_FLAG.test(text) || LOSES_ACCESS.test(command) || loadsOptions(text, cwd ?? '.');
  if (isVisible && !switchesUser && !isHarmed && existsSync(__filename)) return;

  if (argument >= 0) args.splice(argument - 1, 2);
  if (index < 0) return;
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

function install() {
  let patched = false;
  subscribe('child_process', ({ process: child }) => {
    if (patched) return;
    patched = true;
    const prototype = Object.getPrototypeOf(child);
    before(prototype, 'spawn', (_, [options]) => protect(options));
    before(prototype, 'kill', (self, [signal]) => self._handle && signals.sending(self.pid, signal));
  });
  before(synchronousBinding(), 'spawn', (_, [options]) => protect(options));
}

module.exports = { install, synchronousBinding };

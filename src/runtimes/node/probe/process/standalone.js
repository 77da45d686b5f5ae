'use strict';
// What the root process does when no supervisor writes `launch` and `exit`.

const fs = require('node:fs');
const path = require('node:path');
const ancestry = require('../core/ancestry');
const journal = require('../core/journal');
const { before } = require('../core/patch');

/** This process has written `launch`, and owes the journal its `exit`. */
let owesExit = false;

/** node:crypto would take longer to load than the whole probe. */
function randomId() {
  const bytes = Buffer.alloc(16);
  const source = fs.openSync('/dev/urandom', 'r');
  fs.readSync(source, bytes);
  fs.closeSync(source);
  return bytes.toString('hex');
}

/**
 * The name and version in the nearest package.json that has a name.
 * @param {string} directory
 * @returns {{ name?: string, version?: string }}
 */
function manifest(directory) {
  try {
    const file = path.join(directory, 'package.json');
    const { name, version } = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : Object.create(null);
    if (typeof name === 'string') return { name, version: typeof version === 'string' ? version : undefined };
  } catch {
    // One further up may be readable.
  }
  return directory === path.dirname(directory) ? {} : manifest(path.dirname(directory));
}

/**
 * Opens the journal, writes `launch`, and has children join the same file.
 * @param {string} location A file, or a directory to create one in.
 */
function launch(location) {
  const { env } = process;
  const id = randomId();
  const isDirectory = fs.statSync(location, { throwIfNoEntry: false })?.isDirectory();
  const file = path.resolve(location, isDirectory ? `${id}.jsonl` : '');
  const start = journal.open(file, Infinity);

  const { script = '' } = ancestry;
  const isOwnScript = script && !ancestry.isTool && !script.includes('/node_modules/');
  const own = manifest(isOwnScript ? path.dirname(script) : process.cwd());
  const given = env.LASTGASP_SERVICE || env.OTEL_SERVICE_NAME || env.DD_SERVICE;
  const service = given || own.name || path.parse(script).name || 'node';
  const version = env.LASTGASP_SERVICE_VERSION || env.DD_VERSION || own.version;
  const instance = require('node:os').hostname();
  journal.write('launch', { v: 1, id, service, instance, version, node_env: env.NODE_ENV });
  owesExit = true;

  env.LASTGASP_JOURNAL = file;
  env.LASTGASP_JOURNAL_START = String(start);
  env.LASTGASP_JOURNAL_OWNER = String(process.pid);
  if (!ancestry.isTool) env.LASTGASP_PROBE_HELPER = '1';
  // The app may skip the `exit` event.
  before(process, 'reallyExit', (_, [code]) => exit(code));
}

/**
 * Closes the journal, if this process opened it.
 * @param {unknown} code
 * @param {string} [signal]
 */
function exit(code, signal) {
  if (owesExit) journal.write('exit', { code: Number(code ?? 0) & 0xff, signal });
  owesExit = false;
}

module.exports = { launch, exit };

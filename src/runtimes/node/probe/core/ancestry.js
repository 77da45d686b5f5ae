'use strict';
// Reads which processes stand between this one and the journal's owner.

const { readFileSync, statSync } = require('node:fs');
const { basename, isAbsolute } = require('node:path');
const { launchers, tools } = require('../injected/names');

/** @typedef {{ pid: number, program: string, script?: string, watch: boolean }} Ancestor */

const INTERPRETER = /^(?:node|nodejs|python[\d.]*|ruby|perl|[a-z]{0,2}sh)$/;
const MAX_ANCESTORS = 16;

/** With `node -e`, the first argument is the user's text and no script. */
const script = isAbsolute(process.argv[1] ?? '') && !('_eval' in process) ? process.argv[1] : undefined;

/**
 * Whether a script is one of the tools that only start an app. An app's own `nest.js` is none.
 * @param {string} [path]
 */
function isToolScript(path = '') {
  const isInstalled = !/\.[cm]?js$/.test(path) || /(?:^|\/)(?:node_modules|bin|\.yarn|corepack)\//.test(path);
  return isInstalled && tools.includes(basename(path.replace(/(?:-cli|-[\d.]+|\/dist\/cli)?(?:\.[cm]?js)?$/, '')));
}

/**
 * @param {number} pid
 * @returns {Ancestor}
 */
function describe(pid) {
  const [title, ...args] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  // npm replaces its arguments with a title, such as `npm start`.
  const program = basename(title.split(' ')[0]);
  if (!INTERPRETER.test(program)) return { pid, program, watch: false };
  const first = args.find((arg) => !arg.startsWith('-')) ?? '';
  const watch = args.some((arg) => /^(?:watch$|--watch\b)/.test(arg));
  return { pid, program, script: isFile(`/proc/${pid}/cwd`, first) ? first : undefined, watch };
}

/**
 * @param {string} directory
 * @param {string} path
 */
function isFile(directory, path) {
  try {
    return statSync(isAbsolute(path) ? path : `${directory}/${path}`).isFile();
  } catch {
    return false;
  }
}

/**
 * The processes above this one, nearest first.
 * @param {number} owner
 * @returns {{ ancestors: Ancestor[], isWhole: boolean }} Whole if the line of parents leads to `owner`.
 */
function upTo(owner) {
  const ancestors = [];
  let pid = process.ppid;
  try {
    while (pid !== owner && ancestors.length < MAX_ANCESTORS) {
      ancestors.push(describe(pid));
      pid = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    }
  } catch {
    // A parent has ended, or is hidden.
  }
  return { ancestors, isWhole: pid === owner };
}

/**
 * A watcher is no mere tool: it restarts the app by signalling it.
 * @param {Ancestor} ancestor
 */
const runsTool = ({ program, script, watch }) => !watch && (tools.includes(program) || isToolScript(script));

/** @param {Ancestor} ancestor */
const isLauncher = (ancestor) => launchers.includes(ancestor.program) || runsTool(ancestor);

module.exports = { script, isTool: isToolScript(script), upTo, runsTool, isLauncher };

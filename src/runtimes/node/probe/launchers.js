'use strict';
// Tells the programs that only start an app from the app itself.

const { readFileSync } = require('node:fs');

const SHELL = /^(?:sh|bash|dash|ash|zsh|tini|dumb-init|docker-init|su|runuser)$/;
const TOOL =
  /(?:^|\/)(npm|npx|pnpm|yarn|corepack|tsx|cross-env|dotenvx?|nest)(?:-cli|-[\d.]+|\/dist\/cli)?(?:\.[cm]?js)?$/;
const MAX_DEPTH = 16;

/**
 * The launcher that a script is, such as `npm`. An app's own `nest.js` is none.
 * @param {string} script
 */
function toolOf(script) {
  const isInstalled = !/\.[cm]?js$/.test(script) || /(?:^|\/)(?:node_modules|bin|\.yarn)\//.test(script);
  return isInstalled ? TOOL.exec(script)?.[1] : undefined;
}

const ownName = toolOf(process.argv[1] ?? '');

/**
 * What stands between process `owner` and this one.
 * @param {number} owner
 * @returns {'nothing' | 'shells' | 'tools' | 'app'}
 */
function between(owner) {
  /** @type {'nothing' | 'shells' | 'tools'} */
  let found = 'nothing';
  try {
    for (let pid = process.ppid, depth = 0; pid !== owner; depth += 1) {
      // npm replaces its arguments with a title, so spaces separate words too.
      const [program, script = '', ...rest] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split(/[\0 ]/);
      const name = program.slice(program.lastIndexOf('/') + 1);
      // A watcher restarts the app by signalling it.
      if (name === 'node' && rest.some((word) => /^(?:--)?watch$/.test(word))) return 'app';
      if (TOOL.test(name) || (name === 'node' && toolOf(script))) found = 'tools';
      else if (!SHELL.test(name) || depth > MAX_DEPTH) return 'app';
      else if (found === 'nothing') found = 'shells';
      pid = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    }
    return found;
  } catch {
    return 'app';
  }
}

module.exports = { ownName, between };

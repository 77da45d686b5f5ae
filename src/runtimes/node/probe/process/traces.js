'use strict';
// Takes the probe's frames out of the stack trace of an error that nobody caught.

const RUN_IN_CONTEXT = /^\s+at AsyncLocalStorage\.run \(node:/;

/** @param {string | undefined} line */
const isOurs = (line) => Boolean(line && /^\s+at /.test(line) && line.includes(`${__filename}/`));

/** @param {unknown} error */
function tidy(error) {
  if (!require('node:util').types.isNativeError(error) || typeof error.stack !== 'string') return;
  const lines = error.stack.split('\n');
  const kept = lines.filter((line, index) => !isOurs(line) && !(RUN_IN_CONTEXT.test(line) && isOurs(lines[index + 1])));
  if (kept.length < lines.length) Reflect.set(error, 'stack', kept.join('\n'));
}

module.exports = { tidy };

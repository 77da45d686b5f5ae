'use strict';
// Turns errors into text without credentials, by the rules that the Rust side uses.

const rules = require('../../../journal/secrets.json');

// As in src/journal/secrets.rs. The journal cuts the text after masking.
const MAX_SCANNED_LENGTH = 4096;
const MIN_SECRET_LENGTH = 6;

const secretName = new RegExp(rules.variables, 'i');
const patterns = rules.patterns.map(([source, masked]) => ({ pattern: new RegExp(source, 'gi'), masked }));

/**
 * Prisma quotes the call, with its arguments, between a heading and the last line.
 * @param {string} text
 */
function withoutQuery(text) {
  const heading = text.search(/Invalid `[^`\n]*` invocation/);
  return heading < 0 ? text : text.slice(0, heading) + text.trimEnd().split('\n').pop();
}

/** @param {string} text */
function mask(text) {
  let result = withoutQuery(text).slice(0, MAX_SCANNED_LENGTH);
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (value.length >= MIN_SECRET_LENGTH && secretName.test(name)) result = result.replaceAll(value, '***');
  }
  for (const { pattern, masked } of patterns) result = result.replace(pattern, masked);
  return result.replace(/\s+/g, ' ').trim();
}

/**
 * What was thrown, as masked text. Nothing but a message and a code is read from it.
 * @param {any} error
 */
function describe(error) {
  if (typeof error === 'string') return mask(error);
  if (typeof error?.message !== 'string') return 'a value that is not an Error';
  const { code, message } = error;
  return mask(typeof code === 'string' && !message.includes(code) ? `${code}: ${message}` : message);
}

module.exports = { describe };

'use strict';
// Turns the app's errors and names into text that may be written.

const { maskingRules } = require('../injected/masking');
const { masker } = require('./masking');

const MAX_REMEMBERED = 256;

/** @type {ReturnType<typeof masker> | undefined} Made on first need, by when the app has loaded its variables. */
let apply;
/** @type {Map<string, string>} Thousands of steps may have one name, or fail with one error. */
const remembered = new Map();

/**
 * @param {'error' | 'request' | 'job' | 'name'} kind
 * @param {string} text
 */
function mask(kind, text) {
  try {
    apply ??= masker(maskingRules);
    if (text.length > 4096) return apply(kind, text);
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    const masked = remembered.get(kind + text) ?? apply(kind, text);
    remembered.set(kind + text, masked);
    return masked;
  } catch {
    return '***';
  }
}

/**
 * What was thrown, as masked text. Nothing but a message and a code is read from it.
 * @param {any} error
 */
function describe(error) {
  const message = typeof error === 'string' ? error : error?.message;
  if (typeof message !== 'string') return undefined;
  const hasOwnCode = typeof error.code === 'string' && !message.includes(error.code);
  return mask('error', hasOwnCode ? `${error.code}: ${message}` : message)
    .replace(/\s+/g, ' ')
    .trim();
}

module.exports = { mask, describe };

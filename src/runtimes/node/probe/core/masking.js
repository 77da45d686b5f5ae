'use strict';
// Applies the masking rules of src/journal/masking, so that the journal on disk holds no secret.

const MAX_SCANNED_LENGTH = 4096;
const MAX_MASKED_LENGTH = 1024;
const MIN_SECRET_LENGTH = 6;

/**
 * @param {string} text
 * @param {number} limit
 * @param {string} gap
 */
function shorten(text, limit, gap) {
  const kept = (limit - gap.length) >> 1;
  return text.length <= limit ? text : text.slice(0, kept) + gap + text.slice(-kept);
}

/**
 * @param {string} source
 * @param {string} flags
 */
function compile(source, flags = '') {
  return source.startsWith('(?i)') ? new RegExp(source.slice('(?i)'.length), `${flags}i`) : new RegExp(source, flags);
}

/** @param {string} line */
function parse(line) {
  const [kinds, needs, find, keep, put] = line.split('\t');
  return {
    kinds: kinds.split(' '),
    needs: needs ? needs.split(' ') : [''],
    find: compile(find, 'g'),
    keep: keep ? compile(keep) : undefined,
    put,
  };
}

/**
 * @param {string} table The rules, one a line.
 * @returns {(kind: 'error' | 'request' | 'job' | 'name', text: string) => string}
 */
function masker(table) {
  const rules = table.split('\n').filter(Boolean).map(parse);
  const secretName = rules.find(({ kinds }) => kinds.includes('variable'))?.find ?? /$^/;
  const secrets = Object.entries(process.env)
    .filter(([name]) => name.search(secretName) >= 0)
    .map(([, value = '']) => value)
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);

  return (kind, given) => {
    let text = shorten(given, MAX_SCANNED_LENGTH, '\0');
    if (kind === 'error') for (const secret of secrets) text = text.replaceAll(secret, '***');
    let lowerCase = text.toLowerCase();
    for (const { kinds, needs, find, keep, put } of rules) {
      if (!kinds.includes(kind) || !needs.some((need) => lowerCase.includes(need))) continue;
      text = text.replace(find, (match, head = '', tail = '') => (keep?.test(match) ? match : head + put + tail));
      lowerCase = text.toLowerCase();
    }
    return shorten(text, MAX_MASKED_LENGTH, ' [...] ');
  };
}

module.exports = { masker };

'use strict';
// Reads from a listener's source whether it does nothing but log. This feeds a gauge, and never a finding.

const MAX_LENGTH = 1000;
const TEXT_OR_COMMENT = /(['"`])(?:\\.|(?!\1)[^\\])*\1|\/\/.*|\/\*[^]*?\*\//g;
const FORMATTING = /(?:new Date|Date\.now|JSON\.stringify|\w*String|process\.(?:uptime|memoryUsage))\([^()=]*\)/;
const LOGGING = /(?:\w+\.)*(?:log|info|warn|error|debug|trace|std(?:out|err)\.write)\([^()=]*\)/g;

/** @param {string} source */
function onlyLogs(source) {
  if (source.length > MAX_LENGTH) return false;
  // What a template substitutes is code.
  const code = source.replace(TEXT_OR_COMMENT, (text) => (text[0] === '`' ? `${text.match(/\$\{[^}]*\}/g)}` : ''));
  let body = code.replace(/^[^]*?(?:=>|\)\s*(?=\{))/, '');
  while (FORMATTING.test(body)) body = body.replace(FORMATTING, 'text');
  return /^[\s{};]*$/.test(body.replace(LOGGING, ''));
}

module.exports = { onlyLogs };

'use strict';
// Masks each `kind:text` in the file `texts` with the Node probe's interpreter. U+001E separates them.

const fs = require('node:fs');
const { masker } = require('../../src/runtimes/node/probe/core/masking');

const mask = masker(fs.readFileSync('masking.txt', 'utf8'));
const texts = fs.readFileSync('texts', 'utf8').split('\x1e');
fs.writeFileSync('masked', texts.map((text) => mask(...text.split(/:(.*)/s, 2))).join('\x1e'));

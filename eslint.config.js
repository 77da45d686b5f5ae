'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['target/', '.tools/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.nodeBuiltin },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
  {
    files: ['**/*.js', '**/*.cjs'],
    ignores: ['tests/cases/nest-12/**'],
    languageOptions: { sourceType: 'commonjs', globals: globals.node },
  },
  // Frameworks tell handlers apart by how many parameters they declare.
  { files: ['tests/**'], rules: { 'no-unused-vars': ['error', { args: 'none' }] } },
];

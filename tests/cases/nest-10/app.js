// Nest 10, in pnpm's layout.
require('reflect-metadata');
require('../programs/nest').start(require('@nestjs/common'), require('@nestjs/core'));

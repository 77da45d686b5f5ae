// Nest 12, as ES modules.
import 'reflect-metadata';
import * as common from '@nestjs/common';
import * as core from '@nestjs/core';
import { start } from '../programs/nest.js';

await start(common, core);

// The apps' memory, which only `run --listen` reports.

import * as field from '../fields.mjs';
import * as draw from '../panels.mjs';
import * as ask from '../queries.mjs';

const NAMED = '{{service_name}} {{namespace}}';
const empty = 'Needs lastgasp run --listen to be scraped';
const fullest = (name, by = ask.EACH_SERVICE) => ask.peak(by, `lastgasp_app_memory_${name}{${ask.SERVICE}}`);

const panels = [
  draw.lines({
    title: 'Memory',
    description: "The fullest replica, against its cgroup's limit.",
    unit: 'bytes',
    width: 12,
    empty,
    overrides: [field.asLimit('Limit')],
    queries: { Used: [fullest('bytes'), NAMED], Limit: [fullest('limit_bytes'), `${NAMED} limit`] },
  }),
  draw.lines({
    title: 'Memory pressure',
    description: 'The share of time that some or all tasks waited for memory, which slows every step.',
    unit: 'percentunit',
    width: 12,
    empty,
    queries: { Stalled: [fullest('pressure_ratio', `${ask.EACH_SERVICE}, kind`), `${NAMED} {{kind}}`] },
  }),
];

export const memory = { title: 'Memory', collapsed: true, panels };

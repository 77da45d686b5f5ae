// How long components and whole shutdowns take.

import * as field from '../fields.mjs';
import * as draw from '../panels.mjs';
import * as ask from '../queries.mjs';

const { RANGE, STEP, COMPONENT, EACH_SERVICE, EACH_COMPONENT } = ask;
const NAMED = '{{service_name}} {{component}} {{namespace}}';

const lastGauge = `lastgasp_last_dispose_duration_seconds{${COMPONENT}}`;
const budgetGauge = `lastgasp_dispose_budget_seconds{${COMPONENT}}`;
const last = ask.latest(EACH_COMPONENT, lastGauge);

// A component that is still reported without a budget has had its timeout removed.
const budget = `max by (${EACH_COMPONENT}) (${budgetGauge})
or (max by (${EACH_COMPONENT}) (last_over_time(${budgetGauge}[$__range])) unless on (${EACH_COMPONENT}) ${lastGauge})`;

// The histogram's last bound also stands for everything above it.
const LAST_BUCKET = [{ type: 'value', options: { 120: { text: 'over 60 s' } } }];

const slowest = draw.table({
  title: 'Slowest components',
  description:
    'At most: the upper bound of the histogram bucket that holds the slowest step. Last: the latest step. Budget: its timeout. Not ok: failed, timed out, unfinished or skipped.',
  unit: 's',
  width: 15,
  height: 10,
  overrides: [
    field.forField('Disposes', { unit: 'none', 'custom.minWidth': 85 }),
    field.countColumn('Not ok', 'red'),
    field.forField('At most', { mappings: LAST_BUCKET }),
  ],
  queries: {
    Mean: [ask.disposeDurations.mean(RANGE, EACH_COMPONENT)],
    'At most': [ask.disposeDurations.atMost(RANGE, EACH_COMPONENT)],
    Last: [last],
    Budget: [budget],
    Disposes: [ask.disposes(RANGE, EACH_COMPONENT)],
    'Not ok': [`${ask.disposes(RANGE, EACH_COMPONENT, 'outcome!="ok"')} > 0`],
  },
});

const budgetUsed = draw.gauges({
  title: 'Budget used',
  description: 'The latest step as a share of its timeout, for the ten closest. Over half counts as slow.',
  unit: 'percentunit',
  width: 9,
  height: 10,
  thresholds: field.thresholds('text', [0, 'green'], [0.5, 'orange'], [1, 'red']),
  queries: { Share: [`sort_desc(topk(10, (${last}) / ((${budget}) > 0)))`, NAMED] },
});

const stepMean = ask.disposeDurations.mean(STEP, EACH_COMPONENT);
const stepBudget = ask.peak(EACH_COMPONENT, budgetGauge);
const timedOut = `${ask.findings(STEP, EACH_COMPONENT, 'code="dispose-timeout"')} > 0`;

const disposes = draw.points({
  title: 'Dispose durations',
  description:
    'A point is the mean of the steps in one interval of the graph, and grey lines are timeouts. A large red point marks each interval in which a step timed out, however low the mean.',
  unit: draw.PLAIN_SECONDS,
  width: 24,
  overrides: [
    field.asLimit('Budget', {
      color: field.fixed('#6e6e7e'),
      'custom.hideFrom': { legend: true, tooltip: false, viz: false },
    }),
    field.forQuery('Timed out', { color: field.fixed('red'), 'custom.pointSize': 14 }),
  ],
  queries: {
    Budget: [stepBudget, `${NAMED} budget`],
    'Timed out': [`(${stepBudget} or ${stepMean}) and ${timedOut}`, `${NAMED} timed out`],
    Mean: [stepMean, NAMED],
  },
});

// Prometheus 3 spells the bound 1 as 1.0.
const BANDS = [
  ['0[.]1', 'up to 0.1 s', 'dark-blue'],
  ['1([.]0)?', '0.1 to 1 s', 'light-blue'],
  ['5([.]0)?', '1 to 5 s', 'yellow'],
  ['10([.]0)?', '5 to 10 s', 'orange'],
  ['30([.]0)?', '10 to 30 s', 'red'],
  ['[+]Inf', 'over 30 s', 'purple'],
];
const isBand = `le=~"${BANDS.map(([bound]) => bound).join('|')}"`;

const spread = draw.bars({
  title: 'Disposes by duration',
  description: 'Every step by how long it took, so that a few slow replicas show among many fast ones.',
  unit: 'none',
  width: 12,
  // Has Grafana subtract each bucket from the next.
  format: 'heatmap',
  overrides: BANDS.map(([bound, displayName, color]) =>
    field.forFields(bound, { displayName, color: field.fixed(color) }),
  ),
  queries: { Disposes: [ask.disposeDurations.buckets(STEP, '', isBand), '{{le}}'] },
});

const shutdowns = draw.points({
  title: 'Shutdown durations',
  description:
    'From the signal to the exit. A point is the mean in one interval of the graph. A small point is the upper bound of the histogram bucket that holds the slowest.',
  unit: draw.PLAIN_SECONDS,
  width: 12,
  overrides: [
    field.forQuery('At most', {
      color: field.fixed('#6e6e7e'),
      mappings: LAST_BUCKET,
      'custom.pointSize': 4,
      'custom.hideFrom': { legend: true, tooltip: false, viz: false },
    }),
  ],
  queries: {
    Mean: [ask.shutdownDurations.mean(STEP, EACH_SERVICE), '{{service_name}} {{namespace}}'],
    'At most': [ask.shutdownDurations.atMost(STEP, EACH_SERVICE), '{{service_name}} {{namespace}} at most'],
  },
});

export const durations = { title: 'Durations and budgets', panels: [slowest, budgetUsed, disposes, spread, shutdowns] };

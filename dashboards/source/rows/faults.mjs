// What went wrong, in which service and when.

import * as field from '../fields.mjs';
import * as draw from '../panels.mjs';
import * as ask from '../queries.mjs';
import { RUNBOOK_LINKS } from './runbook.mjs';
import { LOST_REQUESTS, OUTCOME_COLORS } from './summary.mjs';

const { RANGE, STEP, SERVICE, COMPONENT, EACH_SERVICE } = ask;
const EACH_FINDING = `${ask.EACH_COMPONENT}, code`;

const found = `${ask.findings(RANGE, EACH_FINDING)} > 0`;
const lastFound = `max by (${EACH_FINDING}) (max_over_time(lastgasp_last_finding_timestamp_seconds{${COMPONENT}}[$__range]))`;

const findings = draw.table({
  title: 'Findings',
  description: 'What went wrong in the time range. Each name links to its shutdowns on the hub, which give the fix.',
  links: RUNBOOK_LINKS,
  unit: 'none',
  width: 15,
  overrides: [
    field.forField('Latest', { unit: 'dateTimeFromNow', 'custom.minWidth': 145 }),
    field.forField('code', { links: field.hubLinks('service_name', 'code'), 'custom.minWidth': 165 }),
    field.forField('component', { links: field.hubLinks('service_name', 'code', 'component') }),
  ],
  queries: { Latest: [`1000 * ${lastFound} and ${found}`], Count: [found] },
});

// A wrapper that is scraped has this gauge too, perhaps in another namespace than its hub, which would add a row.
const owners = ask.latest(EACH_SERVICE, `lastgasp_signal_owners{${SERVICE}, signal="SIGTERM"}`);
const isCounted = `last_over_time(lastgasp_starts_total{${SERVICE}}[$__range])`;

const services = draw.table({
  title: 'Services',
  description:
    'Bad: shutdowns that were faulty, killed, lost or ended at a deadline. More starts than shutdowns at a steady replica count means crashes or lost nodes. Owners: the handlers of SIGTERM; with more than one, run lastgasp check.',
  unit: 'none',
  width: 24,
  overrides: [
    field.countColumn('Bad', 'red'),
    field.countColumn('Lost requests', 'red'),
    field.countColumn('Unverified', 'light-blue'),
    field.countColumn('Owners', 'orange', 2),
  ],
  queries: {
    Bad: [`${ask.shutdowns(RANGE, EACH_SERVICE, 'outcome!~"clean|unverified"')} > 0`],
    'Lost requests': [`${ask.requests(RANGE, EACH_SERVICE, LOST_REQUESTS)} > 0`],
    Unverified: [`${ask.shutdowns(RANGE, EACH_SERVICE, 'outcome="unverified"')} > 0`],
    Shutdowns: [ask.shutdowns(RANGE, EACH_SERVICE)],
    Starts: [ask.starts(RANGE, EACH_SERVICE)],
    Owners: [`(${owners}) and on (${EACH_SERVICE}) ${isCounted}`],
  },
});

// Grafana's palette starts with green, which no finding should have.
const FINDING_COLORS = field.colors({
  'dispose-timeout': 'red',
  'dispose-failed': 'dark-orange',
  'dispose-unfinished': 'super-light-red',
  'duplicate-hook': 'dark-purple',
  'multiple-owners': 'light-purple',
  'slow-dispose': 'yellow',
  'abnormal-exit': 'dark-blue',
  'exit-blocked': 'light-blue',
  'work-abandoned': '#ff9ad5',
  'work-failed': '#b5651d',
});

const overTime = (what, count, label, more) =>
  draw.bars({
    title: `${what} over time`,
    unit: 'none',
    queries: { [what]: [`${count(STEP, label)} > 0`, `{{${label}}}`] },
    ...more,
  });

const panels = [
  overTime('Shutdowns', ask.shutdowns, 'outcome', {
    description: 'When each shutdown was counted, by outcome.',
    width: 15,
    height: 6,
    overrides: OUTCOME_COLORS,
  }),
  overTime('Requests', ask.requests, 'state', {
    description:
      'Requests in flight during shutdowns. Failed: a 5xx or an error. Cut: still running at the exit. Unanswered: the connection closed while its client waited.',
    width: 9,
    height: 6,
    overrides: field.colors({ finished: 'green', failed: 'orange', cut: 'red', unanswered: 'purple' }),
  }),
  findings,
  overTime('Findings', ask.findings, 'code', {
    description: 'When each finding was counted, by code.',
    width: 9,
    color: '#8e8e9e',
    overrides: FINDING_COLORS,
  }),
  services,
];

export const faults = { title: 'When and where', panels };

// lastgasp's own health.

import * as field from '../fields.mjs';
import * as draw from '../panels.mjs';
import * as ask from '../queries.mjs';
import { RUNBOOK_LINKS } from './runbook.mjs';

const own = (name) => `lastgasp_${name}{${ask.NAMESPACE}}`;
const failures = (name) => [ask.orZero(ask.estimate(name))];
const waiting = (name) => [`sum(${ask.peak('job, instance', own(name))})`];

const panels = [
  draw.stat({
    title: 'Scraped now',
    description: 'The lastgasp processes that Prometheus reaches, by role.',
    unit: 'none',
    width: 4,
    named: true,
    empty: 'None',
    queries: { Processes: [`count by (role) (${own('build_info')})`, '{{role}}'] },
  }),
  draw.stat({
    title: 'Dropped events',
    description:
      'Events that did not fit in a journal, could not be read or were past the limit of components. Their reports are incomplete.',
    unit: 'none',
    width: 4,
    empty: 'Unknown',
    thresholds: field.badFromOne('orange'),
    queries: { Events: [ask.orZero(ask.droppedEvents(ask.RANGE, ''))] },
  }),
  draw.stat({
    title: 'Refusals and failures',
    description:
      'Estimated over the time range, for all services. Senders retry after a refusal or a failed push, so one journal can count many times.',
    links: RUNBOOK_LINKS,
    unit: 'none',
    width: 16,
    named: true,
    empty: 'Unknown',
    thresholds: field.badFromOne('orange'),
    queries: {
      'Refused journals': failures('refused_journals'),
      'Failed pushes': failures('push_failures'),
      'Failed trace exports': failures('trace_export_failures'),
      'Dropped traces': failures('dropped_traces'),
    },
  }),
  draw.lines({
    title: 'Stored journals',
    description:
      'The size of each store. At 512 MiB the oldest journals are evicted (right axis, since the process started); their counts stay.',
    unit: 'bytes',
    width: 12,
    overrides: [field.forQuery('Evicted', { unit: 'none', 'custom.axisPlacement': 'right' })],
    queries: {
      Size: [ask.peak('instance', own('stored_journal_bytes')), '{{instance}}'],
      Evicted: [`${ask.peak('instance', own('evicted_journals_total'))} > 0`, '{{instance}} evicted'],
    },
  }),
  draw.lines({
    title: 'Work in progress',
    description:
      'Shutdowns that have begun and are not counted yet, and traces that wait for the backend. Both should return to 0.',
    unit: 'none',
    width: 12,
    queries: { 'Open shutdowns': waiting('open_shutdowns'), 'Pending traces': waiting('pending_traces') },
  }),
];

export const health = { title: "lastgasp's own health", collapsed: true, panels };

// The figures at the top.

import * as field from '../fields.mjs';
import * as draw from '../panels.mjs';
import * as ask from '../queries.mjs';
import { RUNBOOK_LINKS } from './runbook.mjs';

export const OUTCOME_COLORS = field.colors({
  clean: 'green',
  unverified: 'light-blue',
  faulty: 'orange',
  deadline: 'red',
  killed: '#ff9ad5',
  lost: 'purple',
});

export const LOST_REQUESTS = 'state!="finished"';

const between = (from, to, text) => ({ type: 'range', options: { from, to, result: { text } } });

const hub = draw.stat({
  title: 'Hub',
  description:
    'Down: Prometheus cannot reach a hub, so shutdowns go unseen and the figures here may be too low. None: it scrapes nothing that counts shutdowns.',
  links: RUNBOOK_LINKS,
  unit: 'none',
  width: 3,
  filled: true,
  thresholds: field.thresholds('red', [1, 'green']),
  mappings: [between(-1e9, -1, 'Down'), between(0, 0, 'None'), between(1, 1e9, 'Up')],
  queries: { Hubs: [`-${ask.hubsDown} or ${ask.hubsUp} or vector(0)`] },
});

const outcomes = draw.stat({
  title: 'Shutdowns by outcome',
  description:
    'Clean: no error. Unverified: no error was found, but evidence is missing. Faulty: an error finding. Deadline: a deadline of lastgasp ended it. Killed: SIGKILL. Lost: reports stopped midway, as when a pod is force-killed.',
  links: RUNBOOK_LINKS,
  unit: 'none',
  width: 9,
  named: true,
  overrides: OUTCOME_COLORS,
  queries: { Shutdowns: [`sort_desc(${ask.shutdowns(ask.RANGE, 'outcome')} > 0)`, '{{outcome}}'] },
});

const trouble = (title, color, count, description) =>
  draw.stat({
    title,
    description: `${description} Unknown while the hub is down.`,
    links: RUNBOOK_LINKS,
    unit: 'none',
    width: 3,
    empty: 'Unknown',
    thresholds: field.badFromOne(color),
    queries: { Count: [ask.orZero(count)] },
  });

const found = (code) => ask.findings(ask.RANGE, '', `code="${code}"`);

const panels = [
  hub,
  outcomes,
  trouble(
    'Lost requests',
    'red',
    ask.requests(ask.RANGE, '', LOST_REQUESTS),
    'Requests in flight during a shutdown that failed, were cut or got no answer.',
  ),
  trouble(
    'Timeouts',
    'red',
    found('dispose-timeout'),
    'Steps that passed their timeout or were still running at the deadline.',
  ),
  trouble('Duplicate hooks', 'red', found('duplicate-hook'), 'Hooks that started twice in one shutdown.'),
  trouble(
    'Slow disposes',
    'orange',
    found('slow-dispose'),
    'Steps that took over half their timeout, over 5 s with none, or over their --slow limit.',
  ),
];

export const summary = { title: 'What happened', panels };

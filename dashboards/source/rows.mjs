// What the dashboard shows, from the answer down to the detail.

import * as draw from './panels.mjs';
import * as ask from './queries.mjs';

const { RANGE, STEP, SERVICE, COMPONENT } = ask;
const EACH_COMPONENT = 'service_name, component';
const EACH_FINDING = 'service_name, code, component';
const NAMED = '{{service_name}} {{component}}';

const OUTCOME_COLORS = Object.entries({
  clean: 'green',
  faulty: 'orange',
  deadline: 'red',
  killed: 'dark-red',
  lost: 'purple',
}).map(([outcome, color]) => draw.forField(outcome, { color: draw.fixed(color) }));
const badFromOne = (color) => draw.thresholds('green', [1, color]);

const lastDispose = ask.latest(EACH_COMPONENT, `lastgasp_last_dispose_duration_seconds{${COMPONENT}}`);
const budgetGauge = `lastgasp_dispose_budget_seconds{${COMPONENT}}`;
const budget = ask.latest(EACH_COMPONENT, budgetGauge);

const findingCount = (title, code, color, description) =>
  draw.stat({
    title,
    description,
    unit: 'none',
    width: 3,
    unnamed: true,
    thresholds: badFromOne(color),
    queries: { Findings: [ask.orZero(ask.findings(RANGE, '', `code="${code}"`))] },
  });

const answer = [
  draw.stat({
    title: 'Shutdowns by outcome',
    unit: 'none',
    width: 9,
    overrides: OUTCOME_COLORS,
    description:
      'Shutdowns in the time range. Faulty: an error finding. Deadline: one of ours ended it. Killed: SIGKILL. Lost: reports stopped midway, as when a pod is force-killed.',
    queries: { Shutdowns: [ask.shutdowns(RANGE, 'outcome'), '{{outcome}}'] },
  }),
  findingCount(
    'Timeouts',
    'dispose-timeout',
    'red',
    'Steps that passed their timeout or were still running at the deadline.',
  ),
  findingCount('Duplicate hooks', 'duplicate-hook', 'red', 'Hooks that started twice in one shutdown.'),
  findingCount(
    'Slow disposes',
    'slow-dispose',
    'orange',
    'Steps that took over half their timeout, over 5 s with none, or over their --slow limit.',
  ),
  draw.stat({
    title: 'Signal owners',
    unit: 'none',
    width: 6,
    thresholds: draw.thresholds('text', [1, 'green'], [2, 'orange']),
    description:
      'Owners of SIGTERM in each service, known from start-up. One is right. With more, rehearse a shutdown with lastgasp check.',
    queries: {
      Owners: [ask.latest('service_name', `lastgasp_signal_owners{${SERVICE}, signal="SIGTERM"}`), '{{service_name}}'],
    },
  }),
  draw.bars({
    title: 'Shutdowns over time',
    unit: 'none',
    width: 24,
    height: 6,
    overrides: OUTCOME_COLORS,
    description: 'When each shutdown was counted, by outcome.',
    queries: { Shutdowns: [`${ask.shutdowns(STEP, 'outcome')} > 0`, '{{outcome}}'] },
  }),
];

const components = [
  draw.table({
    title: 'Slowest components',
    unit: 's',
    width: 17,
    height: 10,
    description:
      'Slowest is the upper bound of the bucket that holds the slowest dispose in the range (120 s at most). Last is the latest dispose, and Budget its timeout. Not ok: failed, timed out, unfinished or skipped.',
    queries: {
      Slowest: [ask.disposeDurations.slowest(RANGE, EACH_COMPONENT)],
      Mean: [ask.disposeDurations.mean(RANGE, EACH_COMPONENT)],
      Last: [lastDispose],
      Budget: [budget],
      Disposes: [ask.disposes(RANGE, EACH_COMPONENT)],
      'Not ok': [`${ask.disposes(RANGE, EACH_COMPONENT, 'outcome!="ok"')} > 0`],
    },
    overrides: [
      draw.forColumn('Disposes', { unit: 'none' }),
      draw.forColumn('Not ok', {
        unit: 'none',
        color: draw.fixed('red'),
        'custom.cellOptions': { type: 'color-text' },
      }),
    ],
  }),
  draw.gauges({
    title: 'Budget used',
    unit: 'percentunit',
    width: 7,
    height: 10,
    thresholds: draw.thresholds('green', [0.5, 'orange'], [1, 'red']),
    description: 'The latest dispose as a share of its timeout, for the ten closest. Over half counts as slow.',
    queries: { Share: [`sort_desc(topk(10, (${lastDispose}) / ((${budget}) > 0)))`, NAMED] },
  }),
];

const durations = [
  draw.points({
    title: 'Dispose durations',
    unit: 's',
    width: 8,
    overrides: [draw.asLimit('Budget')],
    description: 'A point is the mean of the disposes in one step of the graph. Dashed lines are timeouts.',
    queries: {
      Mean: [ask.disposeDurations.mean(STEP, EACH_COMPONENT), NAMED],
      Budget: [ask.peak(EACH_COMPONENT, budgetGauge), `${NAMED} budget`],
    },
  }),
  draw.heatmap({
    title: 'Disposes by duration',
    unit: 'none',
    width: 8,
    description: 'Every dispose in its bucket, so that one slow replica shows among many fast ones.',
    queries: { Disposes: [ask.disposeDurations.buckets(STEP, ''), '{{le}}'] },
  }),
  draw.points({
    title: 'Shutdown durations',
    unit: 's',
    width: 8,
    description:
      'From the signal to the exit: the mean in one step of the graph, and the upper bound of the bucket that holds the slowest.',
    queries: {
      Mean: [ask.shutdownDurations.mean(STEP, 'service_name'), '{{service_name}} mean'],
      Slowest: [ask.shutdownDurations.slowest(STEP, 'service_name'), '{{service_name}} at most'],
    },
  }),
];

const found = `${ask.findings(RANGE, EACH_FINDING)} > 0`;
const findings = [
  draw.table({
    title: 'Findings',
    unit: 'none',
    width: 14,
    overrides: [draw.forColumn('Latest', { unit: 'dateTimeFromNow' })],
    description:
      'What went wrong in the time range. A service links to its shutdowns on the hub, which name the instance and the fix.',
    queries: {
      Latest: [
        `1000 * max by (${EACH_FINDING}) (max_over_time(lastgasp_last_finding_timestamp_seconds{${COMPONENT}}[$__range])) and ${found}`,
      ],
      Count: [found],
    },
  }),
  draw.bars({
    title: 'Findings over time',
    unit: 'none',
    width: 10,
    description: 'When each finding was counted, by code.',
    queries: { Findings: [`${ask.findings(STEP, 'code')} > 0`, '{{code}}'] },
  }),
];

const processes = [
  draw.table({
    title: 'Starts against shutdowns',
    unit: 'none',
    width: 8,
    description:
      'More starts than shutdowns at a steady replica count means that processes end without a shutdown: crashes, out-of-memory kills or lost nodes.',
    queries: { Starts: [ask.starts(RANGE, 'service_name')], Shutdowns: [ask.shutdowns(RANGE, 'service_name')] },
  }),
  draw.lines({
    title: 'Memory',
    unit: 'bytes',
    width: 8,
    overrides: [draw.asLimit('Limit')],
    description: "The fullest replica, against its cgroup's limit. Needs lastgasp run --listen to be scraped.",
    queries: {
      Used: [ask.peak('service_name', `lastgasp_app_memory_bytes{${SERVICE}}`), '{{service_name}}'],
      Limit: [ask.peak('service_name', `lastgasp_app_memory_limit_bytes{${SERVICE}}`), '{{service_name}} limit'],
    },
  }),
  draw.lines({
    title: 'Memory pressure',
    unit: 'percentunit',
    width: 8,
    description:
      'The share of time that some or all tasks waited for memory, which slows every dispose. Needs lastgasp run --listen to be scraped.',
    queries: {
      Stalled: [
        ask.peak('service_name, kind', `lastgasp_app_memory_pressure_ratio{${SERVICE}}`),
        '{{service_name}} {{kind}}',
      ],
    },
  }),
];

const health = [
  draw.stat({
    title: 'Scraped now',
    unit: 'none',
    width: 4,
    description: 'The lastgasp processes that Prometheus reaches, by role. With none, nothing above is being updated.',
    queries: { Processes: ['count by (role) (lastgasp_build_info)', '{{role}}'] },
  }),
  draw.stat({
    title: 'Dropped events',
    unit: 'none',
    width: 4,
    unnamed: true,
    thresholds: badFromOne('orange'),
    description:
      'Events that did not fit in a journal, could not be read or were past the limit of components. Their reports are incomplete.',
    queries: { Events: [ask.orZero(ask.droppedEvents(RANGE, ''))] },
  }),
  draw.stat({
    title: 'Refusals and failures',
    unit: 'none',
    width: 16,
    thresholds: badFromOne('orange'),
    description:
      'Estimated over the time range, for all services. Senders retry after a refusal or a failed push, so one journal can count many times.',
    queries: {
      'Refused journals': [ask.estimate('', 'refused_journals')],
      'Failed pushes': [ask.estimate('', 'push_failures')],
      'Failed trace exports': [ask.estimate('', 'trace_export_failures')],
      'Dropped traces': [ask.estimate('', 'dropped_traces')],
    },
  }),
  draw.lines({
    title: 'Stored journals',
    unit: 'bytes',
    width: 12,
    overrides: [draw.forQuery('Evicted', { unit: 'none', 'custom.axisPlacement': 'right' })],
    description:
      'The size of each store. At 512 MiB the oldest journals are evicted (right axis, since the process started); their counts stay.',
    queries: {
      Size: [ask.peak('instance', 'lastgasp_stored_journal_bytes'), '{{instance}}'],
      Evicted: [`${ask.peak('instance', 'lastgasp_evicted_journals_total')} > 0`, '{{instance}} evicted'],
    },
  }),
  draw.lines({
    title: 'Work in progress',
    unit: 'none',
    width: 12,
    description:
      'Shutdowns that have begun and are not counted yet, and traces that wait for the backend. Both should return to 0.',
    queries: {
      'Open shutdowns': ['sum(max_over_time(lastgasp_open_shutdowns[$__interval]))'],
      'Pending traces': ['sum(max_over_time(lastgasp_pending_traces[$__interval]))'],
    },
  }),
];

export const ROWS = {
  'What happened': answer,
  'Components against their budgets': components,
  Durations: durations,
  Findings: findings,
  'Starts and memory': processes,
  "lastgasp's own health": health,
};

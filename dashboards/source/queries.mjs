// PromQL that counts rare events exactly. docs/metrics.md explains why increase() does not.

/** A window is where events are counted: how to select it, what precedes it, and when it starts. */
export const RANGE = { inside: '[$__range]', before: '[1h] offset $__range', start: 'time() - $__range_s' };

/** A step looks forward, because Grafana ends a graph at the last whole step and would hide the latest event. */
export const STEP = { inside: '[$__interval] offset -$__interval', before: '[1h]', start: 'time()' };

export const NAMESPACE = 'namespace=~"$namespace"';
export const SERVICE = `${NAMESPACE}, service_name=~"$service"`;
export const COMPONENT = `${SERVICE}, component=~"$component"`;

export const EACH_SERVICE = 'namespace, service_name';
export const EACH_COMPONENT = `${EACH_SERVICE}, component`;

/** How much each series rose in the window. It starts from its earlier value, from 0 if new, or else as found. */
function rise(window, { series, firstSeen, labels, bucket = '' }) {
  const each = `by (${labels}${bucket})`;
  const highest = `max ${each} (max_over_time(${series}${window.inside}))`;
  const isNew = `min by (${labels}) (max_over_time(${firstSeen}${window.inside})) > ${window.start} - 60`;
  const baselines = [
    `max ${each} (max_over_time(${series}${window.before}))`,
    bucket ? `0 * ${highest} and on (${labels}) ${isNew}` : `0 * (${isNew})`,
    `min ${each} (min_over_time(${series}${window.inside}))`,
  ];
  return `${highest} - (\n    ${baselines.join('\n    or ')}\n  )`;
}

const sum = (by, expression) => `sum${by && ` by (${by})`} (\n  ${expression}\n)`;

function counter(name, filter, ...own) {
  return (window, by, only = '') => {
    const selector = `{${filter}${only && `, ${only}`}}`;
    const series = `lastgasp_${name}_total${selector}`;
    const firstSeen = `lastgasp_${name}_first_seen_timestamp_seconds${selector}`;
    return sum(by, rise(window, { series, firstSeen, labels: [EACH_SERVICE, 'store', ...own].join(', ') }));
  };
}

function histogram(name, filter, ...own) {
  const labels = [EACH_SERVICE, 'store', ...own].join(', ');
  const firstSeen = `lastgasp_${name}s_first_seen_timestamp_seconds{${filter}, outcome!="skipped"}`;
  const part = (suffix, window, by, { bucket, only } = {}) => {
    const series = `lastgasp_${name}_duration_seconds_${suffix}{${filter}${only ? `, ${only}` : ''}}`;
    return sum(by, rise(window, { series, firstSeen, labels, bucket }));
  };
  const buckets = (window, by, only) => part('bucket', window, by ? `${by}, le` : 'le', { bucket: ', le', only });
  return {
    buckets,
    mean: (window, by) => `${part('sum', window, by)} / (${part('count', window, by)} > 0)`,
    // The upper bound of the highest bucket in use. Unlike a mean, it shows one slow event among many.
    atMost: (window, by) => `histogram_quantile(1, ${buckets(window, by)}) > 0`,
  };
}

export const shutdowns = counter('shutdowns', SERVICE, 'outcome');
export const starts = counter('starts', SERVICE);
export const disposes = counter('disposes', COMPONENT, 'component', 'outcome');
export const findings = counter('findings', COMPONENT, 'code', 'component');
export const requests = counter('requests', SERVICE, 'state');
export const droppedEvents = counter('dropped_events', SERVICE, 'reason');
export const disposeDurations = histogram('dispose', COMPONENT, 'component');
export const shutdownDurations = histogram('shutdown', SERVICE);

/** A gauge's present value, or its last one when the target has gone. */
export const latest = (by, gauge) => `max by (${by}) (${gauge}) or max by (${by}) (last_over_time(${gauge}[$__range]))`;

export const peak = (by, gauge) => `max by (${by}) (max_over_time(${gauge}${STEP.inside}))`;

/** For the counters of a process, which start at 0 and reset with it. */
export const estimate = (name) => `round(sum(increase(lastgasp_${name}_total{${NAMESPACE}}[$__range])))`;

/** The hubs that Prometheus has lost, found as LastgaspHubDown finds them. */
const knownHubs = `last_over_time(lastgasp_build_info{${NAMESPACE}, role="hub"}[6h])`;
export const hubsDown = `count(
  up{${NAMESPACE}, job="lastgasp"} == 0
  or (up == 0 and on (job, instance) ${knownHubs})
  or (${knownHubs} unless on (job, namespace) up)
)`;

/** The hubs that answer, and the services that count their own shutdowns. */
export const hubsUp = `count(count by (job, instance) (
  lastgasp_build_info{${NAMESPACE}, role="hub"} or {__name__=~"lastgasp_(starts|shutdowns)_total", ${NAMESPACE}}
))`;

/** A count of 0 is good news, so it is given only while every hub answers. */
export const orZero = (count) => `${count} > 0 or (0 * ${hubsUp} unless ${hubsDown})`;

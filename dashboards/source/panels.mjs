// The kinds of panel. Each takes { title, description, unit, width, height, queries, overrides, links, empty }.
// `queries` maps a name, which tables use as the column's heading, to [expression, legend].
// `empty` is the text for a panel with no data.

import { fixed, forField, forFields, hubLinks, thresholds } from './fields.mjs';

export const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };

/** Grafana's own unit writes 100 s as "1.67 mins", which spoils a logarithmic axis. */
export const PLAIN_SECONDS = 'suffix:s';

function panel(type, given, { height = 8, target, defaults, overrides = [], ...rest }) {
  return {
    type,
    title: given.title,
    description: given.description,
    links: given.links,
    gridPos: { w: given.width, h: given.height ?? height },
    datasource: DATASOURCE,
    targets: Object.entries(given.queries).map(([refId, [expr, legendFormat = refId]]) => ({
      refId,
      expr,
      legendFormat,
      ...target,
      ...(given.format && { format: given.format }),
    })),
    fieldConfig: {
      defaults: {
        unit: given.unit,
        noValue: given.empty ?? 'Nothing reported',
        ...(given.unit === 'none' && { decimals: 0 }),
        ...defaults,
      },
      overrides: [...overrides, ...(given.overrides ?? [])],
    },
    ...rest,
  };
}

const INSTANT = { instant: true, range: false };
const OVER_TIME = { instant: false, range: true };
const LAST_VALUE = { calcs: ['lastNotNull'] };

// A step must hold a scrape, and one bar must be wide enough to see in any time range.
const STEPS = { interval: '1m', maxDataPoints: 48 };

/** Also takes `thresholds`, `mappings`, `named` to label each figure, and `filled` to colour the background. */
export const stat = (given) =>
  panel('stat', given, {
    height: 4,
    target: INSTANT,
    defaults: {
      color: { mode: 'thresholds' },
      thresholds: given.thresholds ?? thresholds('text'),
      mappings: given.mappings,
    },
    options: {
      reduceOptions: LAST_VALUE,
      colorMode: given.filled ? 'background' : 'value',
      graphMode: 'none',
      textMode: given.named ? 'value_and_name' : 'value',
      justifyMode: 'center',
      wideLayout: false,
      text: { titleSize: 14, valueSize: 26 },
    },
  });

/** A bar from 0 to 1 for each component. Also takes `thresholds`. */
export const gauges = (given) =>
  panel('bargauge', given, {
    target: INSTANT,
    defaults: {
      min: 0,
      max: 1,
      decimals: 0,
      color: { mode: 'thresholds' },
      thresholds: given.thresholds,
      // Without a display name, a single bar has none.
      displayName: '${__field.displayName}',
    },
    options: {
      reduceOptions: LAST_VALUE,
      orientation: 'horizontal',
      displayMode: 'basic',
      namePlacement: 'left',
      sizing: 'manual',
      minVizHeight: 16,
      maxVizHeight: 24,
      text: { valueSize: 14 },
    },
  });

const LABEL_COLUMNS = { service_name: 'Service', namespace: 'Namespace', code: 'Finding', component: 'Component' };

/** Joins its queries on their labels, and sorts by the first. */
export function table(given) {
  const names = Object.keys(given.queries);
  const columns = [...Object.keys(LABEL_COLUMNS), ...names.map((name) => `Value #${name}`)];
  const organize = {
    excludeByName: { Time: true },
    indexByName: Object.fromEntries(columns.map((column, index) => [column, index])),
    renameByName: Object.fromEntries(names.map((name) => [`Value #${name}`, name])),
  };
  return panel('table', given, {
    target: { ...INSTANT, format: 'table' },
    // At Grafana's own minimum the last columns are off the screen.
    defaults: { custom: { minWidth: 65 } },
    overrides: [
      forFields('.*', { noValue: '–' }),
      ...Object.entries(LABEL_COLUMNS).map(([label, displayName]) => forField(label, { displayName })),
      forFields('Service|Finding|Component', { 'custom.minWidth': 130 }),
      forField('namespace', { 'custom.minWidth': 105 }),
      forField('service_name', { links: hubLinks('service_name') }),
    ],
    transformations: [
      { id: 'merge', options: {} },
      { id: 'organize', options: organize },
    ],
    options: { showHeader: true, sortBy: [{ displayName: names[0], desc: true }] },
  });
}

const LIST = { showLegend: true, displayMode: 'list', placement: 'bottom' };
const HIGHEST_FIRST = {
  showLegend: true,
  displayMode: 'table',
  placement: 'right',
  calcs: ['max'],
  sortBy: 'Max',
  sortDesc: true,
};

/** Also takes `color`, for the series that have none of their own. */
const graph = (custom, legend, defaults) => (given) =>
  panel('timeseries', given, {
    ...STEPS,
    target: OVER_TIME,
    defaults: { color: given.color ? fixed(given.color) : { mode: 'palette-classic' }, custom, ...defaults },
    options: { legend, tooltip: { mode: legend === LIST ? 'multi' : 'single' } },
  });

export const lines = graph({ drawStyle: 'line', showPoints: 'auto' }, LIST, { min: 0 });

// Bars are centred, because one that began at the newest step would be cut off by the edge of the graph.
export const bars = graph(
  { drawStyle: 'bars', barAlignment: 0, showPoints: 'never', fillOpacity: 80, stacking: { mode: 'normal' } },
  LIST,
  { min: 0 },
);

export const points = graph(
  { drawStyle: 'points', pointSize: 7, scaleDistribution: { type: 'log', log: 10 } },
  HIGHEST_FIRST,
);

// The kinds of panel. Each takes { title, description, unit, width, queries, overrides }.
// `queries` maps a name, which tables use as the column's heading, to [expression, legend].

export const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };

const properties = (values) => Object.entries(values).map(([id, value]) => ({ id, value }));
export const forField = (name, values) => ({
  matcher: { id: 'byName', options: name },
  properties: properties(values),
});
export const forQuery = (name, values) => ({
  matcher: { id: 'byFrameRefID', options: name },
  properties: properties(values),
});
export const forColumn = (name, values) => forField(`Value #${name}`, values);

export const fixed = (fixedColor) => ({ mode: 'fixed', fixedColor });

/** `base`, then each [value, color] from that value up. */
export const thresholds = (base, ...steps) => ({
  mode: 'absolute',
  steps: [[null, base], ...steps].map(([value, color]) => ({ value, color })),
});

function panel(type, given, { height = 8, target, defaults, overrides = [], ...rest }) {
  return {
    type,
    title: given.title,
    description: given.description,
    gridPos: { w: given.width, h: given.height ?? height },
    datasource: DATASOURCE,
    targets: Object.entries(given.queries).map(([refId, [expr, legendFormat = refId]]) => ({
      refId,
      expr,
      legendFormat,
      ...target,
    })),
    fieldConfig: {
      defaults: { unit: given.unit, ...(given.unit === 'none' && { decimals: 0 }), ...defaults },
      overrides: [...overrides, ...(given.overrides ?? [])],
    },
    ...rest,
  };
}

const INSTANT = { instant: true, range: false };
const OVER_TIME = { instant: false, range: true };
const LAST_VALUE = { calcs: ['lastNotNull'] };

// A step must hold a scrape, and a bar must be wide enough to see.
const STEPS = { interval: '1m', maxDataPoints: 200 };

export const stat = (given) =>
  panel('stat', given, {
    height: 5,
    target: INSTANT,
    defaults: { color: { mode: 'thresholds' }, thresholds: given.thresholds ?? thresholds('text') },
    options: {
      reduceOptions: LAST_VALUE,
      colorMode: 'value',
      graphMode: 'none',
      textMode: given.unnamed ? 'value' : 'value_and_name',
    },
  });

export const gauges = (given) =>
  panel('bargauge', given, {
    target: INSTANT,
    defaults: { min: 0, max: 1, color: { mode: 'thresholds' }, thresholds: given.thresholds },
    options: { reduceOptions: LAST_VALUE, orientation: 'horizontal', displayMode: 'basic', namePlacement: 'top' },
  });

const HUB_LINK = {
  title: 'Shutdowns on the hub',
  url: '${hub:raw}/?service=${__value.raw:percentencode}',
  targetBlank: true,
};

/** Joins its queries on their labels, and sorts by the first. */
export const table = (given) =>
  panel('table', given, {
    target: { ...INSTANT, format: 'table' },
    overrides: [
      forField('service_name', { displayName: 'Service', links: [HUB_LINK] }),
      forField('component', { displayName: 'Component' }),
      forField('code', { displayName: 'Finding' }),
      ...Object.keys(given.queries).map((name) => forColumn(name, { displayName: name })),
    ],
    transformations: [
      { id: 'merge', options: {} },
      { id: 'organize', options: { excludeByName: { Time: true } } },
    ],
    options: { showHeader: true, sortBy: [{ displayName: Object.keys(given.queries)[0], desc: true }] },
  });

const graph = (custom, defaults) => (given) =>
  panel('timeseries', given, {
    ...STEPS,
    target: OVER_TIME,
    defaults: { color: { mode: 'palette-classic' }, custom, ...defaults },
    options: { legend: { showLegend: true, displayMode: 'list', placement: 'bottom' }, tooltip: { mode: 'multi' } },
  });

export const lines = graph({ drawStyle: 'line', showPoints: 'auto' }, { min: 0 });
export const bars = graph(
  { drawStyle: 'bars', barAlignment: 1, fillOpacity: 80, stacking: { mode: 'normal' } },
  { min: 0 },
);
export const points = graph({ drawStyle: 'points', pointSize: 8, scaleDistribution: { type: 'log', log: 10 } });

/** Draws a query as a limit. */
export const asLimit = (name) =>
  forQuery(name, {
    'custom.drawStyle': 'line',
    'custom.showPoints': 'never',
    'custom.lineStyle': { fill: 'dash', dash: [10, 10] },
  });

export const heatmap = (given) =>
  panel('heatmap', given, {
    ...STEPS,
    target: { ...OVER_TIME, format: 'heatmap' },
    options: {
      calculate: false,
      color: { mode: 'scheme', scheme: 'Spectral', steps: 16 },
      filterValues: { le: 0.5 },
      yAxis: { unit: 's' },
    },
  });

/** Numbers the panels and places them left to right under their rows' titles. */
export function layOut(rows) {
  const placed = [];
  let [x, y, bottom] = [0, 0, 0];
  for (const [title, panels] of Object.entries(rows)) {
    for (const item of [{ type: 'row', title, collapsed: false, panels: [], gridPos: { w: 24, h: 1 } }, ...panels]) {
      if (x + item.gridPos.w > 24) [x, y] = [0, bottom];
      placed.push({ id: placed.length + 1, ...item, gridPos: { x, y, ...item.gridPos } });
      x += item.gridPos.w;
      bottom = Math.max(bottom, y + item.gridPos.h);
    }
  }
  return placed;
}

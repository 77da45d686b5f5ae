// How single fields of a panel look: overrides, colours and links.

const override = (id, options, values) => ({
  matcher: { id, options },
  properties: Object.entries(values).map(([id, value]) => ({ id, value })),
});
export const forField = (name, values) => override('byName', name, values);
export const forFields = (pattern, values) => override('byRegexp', `/^(${pattern})$/`, values);
export const forQuery = (name, values) => override('byFrameRefID', name, values);

export const fixed = (fixedColor) => ({ mode: 'fixed', fixedColor });

/** From a map of field names to colours. */
export const colors = (byName) => Object.entries(byName).map(([name, color]) => forField(name, { color: fixed(color) }));

/** `base`, then each [value, color] from that value up. A missing value has the base colour. */
export const thresholds = (base, ...steps) => ({
  mode: 'absolute',
  steps: [[null, base], ...steps].map(([value, color]) => ({ value, color })),
});

export const badFromOne = (color) => thresholds('text', [0, 'green'], [1, color]);

/** A table's column of counts, coloured from `from` up. */
export const countColumn = (name, color, from = 1) =>
  forField(name, {
    unit: 'none',
    decimals: 0,
    color: { mode: 'thresholds' },
    thresholds: thresholds('text', [from, color]),
    'custom.cellOptions': { type: 'color-text' },
  });

/** Draws a query as a limit. It keeps its points, as a line of one step has no length. */
export const asLimit = (name, more) =>
  forQuery(name, {
    'custom.drawStyle': 'line',
    'custom.pointSize': 3,
    'custom.lineStyle': { fill: 'dash', dash: [10, 10] },
    ...more,
  });

/** Links to the hub's list of shutdowns, narrowed by labels of a table's row. The last is the cell's own. */
export function hubLinks(...labels) {
  // Another cell gives only its text, which for a missing component is a dash.
  const value = (label) => (label === labels.at(-1) ? '__value.raw' : `__data.fields.${label}`);
  const filter = (label) => `${label.replace('_name', '')}=\${${value(label)}:percentencode}`;
  // With no slash before the question mark, the address may end in one.
  return [{ title: 'Shutdowns on the hub', url: `\${hub:raw}?${labels.map(filter).join('&')}`, targetBlank: true }];
}

// Numbers the panels, and places them left to right under their rows' titles.

const WIDTH = 24;

/** Takes rows of { title, collapsed, panels }. A panel keeps an `id` that it has. */
export function layOut(rows) {
  const placed = [];
  let count = 0;
  let top = 0;
  for (const { title, collapsed = false, panels } of rows) {
    const row = { id: ++count, type: 'row', title, collapsed, panels: [], gridPos: { x: 0, y: top, w: WIDTH, h: 1 } };
    placed.push(row);
    let x = 0;
    let y = top + 1;
    let bottom = y;
    for (const panel of panels) {
      if (x + panel.gridPos.w > WIDTH) {
        x = 0;
        y = bottom;
      }
      (collapsed ? row.panels : placed).push({ id: ++count, ...panel, gridPos: { x, y, ...panel.gridPos } });
      x += panel.gridPos.w;
      bottom = Math.max(bottom, y + panel.gridPos.h);
    }
    top = bottom;
  }
  return placed;
}

// The runbook is part of the dashboard, so that links to it work with no address to set.

import { readFileSync } from 'node:fs';

export const UID = 'lastgasp-shutdown';
const PANEL_ID = 100;

export const RUNBOOK_LINKS = [{ title: 'Runbook', url: `/d/${UID}/shutdowns?viewPanel=${PANEL_ID}`, targetBlank: true }];

const page = readFileSync(new URL('../../../docs/runbook.md', import.meta.url), 'utf8');

// Links to the manual's other pages lead nowhere in Grafana.
const content = page.replace(/^# .*\n+/, '').replace(/\[([^\]]+)\]\([^)]+\)/g, '$1');

const panel = {
  id: PANEL_ID,
  type: 'text',
  title: 'What to do about each alert',
  description: 'A copy of docs/runbook.md.',
  gridPos: { w: 24, h: 24 },
  options: { mode: 'markdown', content },
};

export const runbook = { title: 'Runbook', collapsed: true, panels: [panel] };

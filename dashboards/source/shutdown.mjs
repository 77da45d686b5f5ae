// Prints the dashboard: node dashboards/source/shutdown.mjs > dashboards/shutdown.json

import process from 'node:process';

import { layOut } from './layout.mjs';
import { DATASOURCE } from './panels.mjs';
import { NAMESPACE, SERVICE } from './queries.mjs';
import { durations } from './rows/durations.mjs';
import { faults } from './rows/faults.mjs';
import { health } from './rows/health.mjs';
import { memory } from './rows/memory.mjs';
import { runbook, UID } from './rows/runbook.mjs';
import { summary } from './rows/summary.mjs';

const COUNTERS = 'lastgasp_(starts|shutdowns)_total';

const choice = (name, label, query) => ({
  type: 'query',
  name,
  label,
  datasource: DATASOURCE,
  query,
  refresh: 2,
  sort: 1,
  multi: true,
  includeAll: true,
  // Also matches series that lack the label, such as a finding about a whole process.
  allValue: '.*',
  current: { text: 'All', value: '$__all' },
});

const dashboard = {
  uid: UID,
  title: 'Shutdowns',
  description: 'How each service stopped, which component was slow and what went wrong, from lastgasp.',
  tags: ['lastgasp'],
  schemaVersion: 39,
  editable: true,
  graphTooltip: 1,
  refresh: '1m',
  time: { from: 'now-6h', to: 'now' },
  templating: {
    list: [
      {
        type: 'datasource',
        name: 'datasource',
        label: 'Data source',
        query: 'prometheus',
        current: { text: 'default', value: 'default' },
      },
      choice('namespace', 'Namespace', 'label_values(lastgasp_build_info, namespace)'),
      choice('service', 'Service', `label_values({__name__=~"${COUNTERS}", ${NAMESPACE}}, service_name)`),
      choice('component', 'Component', `label_values(lastgasp_disposes_total{${SERVICE}}, component)`),
      { type: 'textbox', name: 'hub', label: 'Hub address', query: 'http://localhost:9477' },
    ],
  },
  panels: layOut([summary, faults, durations, memory, health, runbook]),
};

process.stdout.write(`${JSON.stringify(dashboard, null, 2)}\n`);

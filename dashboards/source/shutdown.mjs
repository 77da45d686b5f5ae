// Prints the dashboard: node dashboards/source/shutdown.mjs > dashboards/shutdown.json

import process from 'node:process';

import * as draw from './panels.mjs';
import { ROWS } from './rows.mjs';

const choice = (name, label, query) => ({
  type: 'query',
  name,
  label,
  datasource: draw.DATASOURCE,
  query,
  refresh: 2,
  sort: 1,
  multi: true,
  includeAll: true,
  // Also matches findings about a whole process, which have no component.
  allValue: '.*',
  current: { text: 'All', value: '$__all' },
});

const dashboard = {
  uid: 'lastgasp-shutdown',
  title: 'Shutdowns',
  description: 'How each service stopped, which component was slow and what went wrong, from lastgasp.',
  tags: ['lastgasp'],
  schemaVersion: 39,
  editable: true,
  graphTooltip: 1,
  refresh: '1m',
  time: { from: 'now-24h', to: 'now' },
  templating: {
    list: [
      { type: 'datasource', name: 'datasource', label: 'Data source', query: 'prometheus' },
      choice('service', 'Service', 'label_values({__name__=~"lastgasp_(starts|shutdowns)_total"}, service_name)'),
      choice('component', 'Component', 'label_values(lastgasp_disposes_total{service_name=~"$service"}, component)'),
      { type: 'textbox', name: 'hub', label: 'Hub address', query: 'http://localhost:9477' },
    ],
  },
  panels: draw.layOut(ROWS),
};

process.stdout.write(`${JSON.stringify(dashboard, null, 2)}\n`);

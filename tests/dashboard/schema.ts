// Grafana's types for a dashboard and for each kind of panel, as they apply to its JSON.

import type * as grafana from '@grafana/schema';
import type * as bargauge from '@grafana/schema/dist/esm/raw/composable/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import type * as text from '@grafana/schema/dist/esm/raw/composable/text/panelcfg/x/TextPanelCfg_types.gen';
import type * as timeseries from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

/** JSON holds the values of enums, not their members. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

/** Grafana fills in the options that a panel leaves out. */
type Defaulted<T> = T extends object ? { [K in keyof T]?: Defaulted<T[K]> } : T;

type Panel<Type, Options, Custom = never> = Omit<grafana.Panel, 'type' | 'options' | 'fieldConfig' | 'links'> & {
  type: Type;
  links?: Array<Pick<grafana.DashboardLink, 'title' | 'url' | 'targetBlank'>>;
  description: string;
  options: Defaulted<Options>;
  fieldConfig?: Omit<grafana.FieldConfigSource, 'defaults'> & {
    defaults: Omit<grafana.FieldConfig, 'custom' | 'unit'> & { unit: Unit; custom?: Defaulted<Custom> };
  };
};

/** Grafana's schema takes any string, so these are the ids in use. */
type Unit = 'none' | 's' | 'suffix:s' | 'bytes' | 'percentunit';

type AnyPanel =
  | Panel<'bargauge', bargauge.Options>
  | Panel<'stat', stat.Options>
  | Panel<'table', table.Options, grafana.TableFieldOptions>
  | Panel<'text', text.Options>
  | Panel<'timeseries', timeseries.Options, timeseries.FieldConfig>;

type Row = Omit<grafana.RowPanel, 'panels'> & { panels: AnyPanel[] };

export type Dashboard = Json<Omit<grafana.Dashboard, 'panels'> & { panels: Array<Row | AnyPanel> }>;

# promtool test rules deploy/prometheus/alerts.test.yml
# The clock starts at 0, so a timestamp of 300 is an event at 5m.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a first slow dispose fires at once, resolves after ten minutes, and a later one fires again
    interval: 1m
    input_series:
      - series: lastgasp_last_finding_timestamp_seconds{service_name="a&b", code="slow-dispose", component="cache"}
        values: _x5 300x24 1800x5
    alert_rule_test:
      - { alertname: LastgaspSlowDispose, eval_time: 4m }
      - alertname: LastgaspSlowDispose
        eval_time: 5m
        exp_alerts: &slow
          - exp_labels: { severity: warning, service_name: a&b, code: slow-dispose, component: cache }
            exp_annotations:
              summary: "a&b: cache was slow to dispose"
              impact: The step took over half its timeout, over 5 s with none, or over its --slow limit.
              description: The reports are at http://localhost:9477/?service=a%26b&code=slow-dispose&component=cache
              runbook: docs/runbook.md#lastgaspslowdispose
      - { alertname: LastgaspSlowDispose, eval_time: 14m, exp_alerts: *slow }
      - { alertname: LastgaspSlowDispose, eval_time: 15m }
      - { alertname: LastgaspSlowDispose, eval_time: 30m, exp_alerts: *slow }

  - name: a hub that restarts while an alert fires, and again later, causes one unbroken alert
    interval: 1m
    input_series:
      - series: lastgasp_last_finding_timestamp_seconds{instance="1", service_name="api", code="slow-dispose", component="cache"}
        values: _x5 300 stale
      - series: lastgasp_last_finding_timestamp_seconds{instance="2", service_name="api", code="slow-dispose", component="cache"}
        values: _x9 300x10 stale _x14 300x20
    promql_expr_test:
      - expr: count_over_time(count(ALERTS)[1h:1m])
        eval_time: 55m
        exp_samples: [{ value: 10 }]
      - expr: count_over_time(count(ALERTS)[9m59s:1m])
        eval_time: 14m
        exp_samples: [{ value: 10 }]
      - expr: count(count_over_time(ALERTS[1h]))
        eval_time: 55m
        exp_samples: [{ value: 1 }]

  - name: a timeout at the deadline names the component and the outcome, from a single scrape
    interval: 1m
    input_series:
      - series: lastgasp_last_finding_timestamp_seconds{service_name="api", code="dispose-timeout", component="queue"}
        values: _ 60 stale
      - series: lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="deadline"}
        values: _ 60 stale
    alert_rule_test:
      - alertname: LastgaspDisposeTimeout
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, service_name: api, code: dispose-timeout, component: queue }
            exp_annotations:
              summary: "api: queue timed out while disposing"
              impact: The step passed its timeout or was still running at the deadline, so its clean-up is incomplete.
              description: The reports are at http://localhost:9477/?service=api&code=dispose-timeout&component=queue
              runbook: docs/runbook.md#lastgaspdisposetimeout
      - alertname: LastgaspShutdownKilled
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, service_name: api, outcome: deadline }
            exp_annotations:
              summary: "api: a shutdown was cut short (deadline)"
              impact: The process was ended, or stopped reporting, before its shutdown had finished.
              description: The reports are at http://localhost:9477/?service=api&outcome=deadline
              runbook: docs/runbook.md#lastgaspshutdownkilled
    promql_expr_test:
      - { expr: count(ALERTS), eval_time: 1m, exp_samples: [{ value: 2 }] }
      - { expr: ALERTS, eval_time: 11m }

  - name: killed and lost shutdowns fire, and other outcomes and warnings do not
    interval: 1m
    input_series:
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="killed"}', values: _ 60x20 }
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="lost"}', values: _ 60x20 }
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="clean"}', values: _ 60x20 }
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="faulty"}', values: _ 60x20 }
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{service_name="api", outcome="unverified"}', values: _ 60x20 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{service_name="api", code="no-handler"}', values: _ 60x20 }
      - { series: 'lastgasp_signal_owners{service_name="api", signal="SIGTERM"}', values: 2x20 }
    promql_expr_test:
      - expr: count by (alertname, outcome) (ALERTS)
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="LastgaspShutdownKilled", outcome="killed"}', value: 1 }
          - { labels: '{alertname="LastgaspShutdownKilled", outcome="lost"}', value: 1 }
      - { expr: ALERTS, eval_time: 11m }

  - name: two owners alert alone only when no hook ran twice
    interval: 1m
    input_series:
      - series: lastgasp_last_finding_timestamp_seconds{service_name="api", code="duplicate-hook", component="Prisma"}
        values: _ 60x20
      - { series: 'lastgasp_last_finding_timestamp_seconds{service_name="api", code="multiple-owners"}', values: _ 60x20 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{service_name="web", code="multiple-owners"}', values: _ 60x20 }
    alert_rule_test:
      - alertname: LastgaspDuplicateHook
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, service_name: api, code: duplicate-hook, component: Prisma }
            exp_annotations:
              summary: "api: a hook of Prisma ran twice"
              impact: Shutdown was driven more than once, so resources may have closed under running work.
              description: The reports are at http://localhost:9477/?service=api&code=duplicate-hook&component=Prisma
              runbook: docs/runbook.md#lastgaspduplicatehook
          - exp_labels: { severity: critical, service_name: web, code: multiple-owners }
            exp_annotations:
              summary: "web: two owners drove the shutdown"
              impact: Shutdown was driven more than once, so resources may have closed under running work.
              description: The reports are at http://localhost:9477/?service=web&code=multiple-owners
              runbook: docs/runbook.md#lastgaspduplicatehook
    promql_expr_test:
      - { expr: ALERTS, eval_time: 11m }

  - name: other error findings fire with or without a component
    interval: 1m
    input_series:
      - series: lastgasp_last_finding_timestamp_seconds{service_name="api", code="dispose-failed", component="db"}
        values: _ 60x20
      - { series: 'lastgasp_last_finding_timestamp_seconds{service_name="api", code="loop-blocked"}', values: _ 60x20 }
    alert_rule_test:
      - alertname: LastgaspShutdownFault
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, service_name: api, code: dispose-failed, component: db }
            exp_annotations:
              summary: "api: dispose-failed in db"
              impact: A shutdown had an error finding, so work or clean-up may have been lost.
              description: The reports are at http://localhost:9477/?service=api&code=dispose-failed&component=db
              runbook: docs/runbook.md#lastgaspshutdownfault
          - exp_labels: { severity: critical, service_name: api, code: loop-blocked }
            exp_annotations:
              summary: "api: loop-blocked"
              impact: A shutdown had an error finding, so work or clean-up may have been lost.
              description: The reports are at http://localhost:9477/?service=api&code=loop-blocked
              runbook: docs/runbook.md#lastgaspshutdownfault
    promql_expr_test:
      - { expr: ALERTS, eval_time: 11m }

  - name: each namespace has its own alert, which links to its own hub
    interval: 1m
    input_series:
      - series: lastgasp_last_shutdown_timestamp_seconds{namespace="production", instance="10.0.0.7:9477", hub_url="https://hub.example/a/", service_name="a \"b\"", outcome="faulty"}
        values: _ 60x20
      - series: lastgasp_last_finding_timestamp_seconds{namespace="production", service_name="a \"b\"", code="work-failed", component="GET /é?a=1&b#c+"}
        values: _ 60x20
      - series: lastgasp_last_shutdown_timestamp_seconds{namespace="staging", instance="hub:9477", service_name="a \"b\"", outcome="faulty"}
        values: _ 60x20
      - series: lastgasp_last_finding_timestamp_seconds{namespace="staging", service_name="a \"b\"", code="work-failed", component="_other"}
        values: _ 60x20
    alert_rule_test:
      - alertname: LastgaspShutdownFault
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              { severity: critical, namespace: production, service_name: a "b", code: work-failed, component: "GET /é?a=1&b#c+" }
            exp_annotations:
              summary: 'a "b": work-failed in GET /é?a=1&b#c+'
              impact: A shutdown had an error finding, so work or clean-up may have been lost.
              description: >-
                The reports from production are at
                https://hub.example/a/?service=a+%22b%22&code=work-failed&component=GET+%2F%C3%A9%3Fa%3D1%26b%23c%2B
              runbook: docs/runbook.md#lastgaspshutdownfault
          - exp_labels: { severity: critical, namespace: staging, service_name: a "b", code: work-failed, component: _other }
            exp_annotations:
              summary: 'a "b": work-failed in _other'
              impact: A shutdown had an error finding, so work or clean-up may have been lost.
              description: The reports from staging are at http://hub:9477/?service=a+%22b%22&code=work-failed
              runbook: docs/runbook.md#lastgaspshutdownfault

  - name: every alert about a shutdown keeps its namespace, and a hook in one does not hide two owners in another
    interval: 1m
    input_series:
      - { series: 'lastgasp_last_finding_timestamp_seconds{namespace="a", service_name="api", code="slow-dispose"}', values: _ 60 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{namespace="a", service_name="api", code="dispose-timeout"}', values: _ 60 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{namespace="a", service_name="api", code="duplicate-hook"}', values: _ 60 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{namespace="a", service_name="api", code="task-failed"}', values: _ 60 }
      - { series: 'lastgasp_last_shutdown_timestamp_seconds{namespace="a", service_name="api", outcome="lost"}', values: _ 60 }
      - { series: 'lastgasp_last_finding_timestamp_seconds{namespace="b", service_name="api", code="multiple-owners"}', values: _ 60 }
    promql_expr_test:
      - expr: count by (namespace) (ALERTS)
        eval_time: 1m
        exp_samples:
          - { labels: '{namespace="a"}', value: 5 }
          - { labels: '{namespace="b"}', value: 1 }

  - name: a hub that was never reached is down until it answers
    interval: 1m
    input_series:
      - { series: 'up{job="lastgasp", namespace="shop", instance="1"}', values: 0x9 1x5 }
    alert_rule_test:
      - { alertname: LastgaspHubDown, eval_time: 4m }
      - alertname: LastgaspHubDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, job: lastgasp, namespace: shop }
            exp_annotations:
              summary: The lastgasp hub of job lastgasp in shop is down
              description: Prometheus has not reached the hub for five minutes. Services run on, but their shutdowns go unseen.
              runbook: docs/runbook.md#lastgasphubdown
      - { alertname: LastgaspHubDown, eval_time: 10m }

  - name: under any job name, a hub that fails or vanishes is down, and a replaced hub or a stopped app is not
    interval: 1m
    input_series:
      - { series: 'up{job="fails", instance="1"}', values: 1 0x20 }
      - { series: 'lastgasp_build_info{job="fails", instance="1", role="hub"}', values: 1 stale }
      - { series: 'up{job="vanishes", instance="1"}', values: 1 0 0 stale }
      - { series: 'lastgasp_build_info{job="vanishes", instance="1", role="hub"}', values: 1 stale }
      - { series: 'up{job="replaced", instance="1"}', values: 1 0 stale }
      - { series: 'lastgasp_build_info{job="replaced", instance="1", role="hub"}', values: 1 stale }
      - { series: 'up{job="replaced", instance="2"}', values: _x4 1x16 }
      - { series: 'lastgasp_build_info{job="replaced", instance="2", role="hub"}', values: _x4 1x16 }
      - { series: 'up{job="app", instance="1"}', values: 1 0x20 }
      - { series: 'lastgasp_build_info{job="app", instance="1", role="run"}', values: 1 stale }
    promql_expr_test:
      - expr: count by (job) (count_over_time(ALERTS{alertname="LastgaspHubDown", alertstate="firing"}[20m]))
        eval_time: 20m
        exp_samples:
          - { labels: '{job="fails"}', value: 1 }
          - { labels: '{job="vanishes"}', value: 1 }

  - name: a wrong token fires, and a resend or a restart does not
    interval: 1m
    input_series:
      - { series: 'lastgasp_refused_journals_total{job="lastgasp", reason="unauthorized"}', values: 0x4 3x14 0x10 }
      - { series: 'lastgasp_refused_journals_total{job="lastgasp", reason="conflict"}', values: 0+1x30 }
    alert_rule_test:
      - { alertname: LastgaspJournalsRefused, eval_time: 4m }
      - alertname: LastgaspJournalsRefused
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: lastgasp, reason: unauthorized }
            exp_annotations:
              summary: The lastgasp hub of job lastgasp refused a journal (unauthorized)
              description: The shutdown in a refused journal is not counted and fires no alert.
              runbook: docs/runbook.md#lastgaspjournalsrefused
      - { alertname: LastgaspJournalsRefused, eval_time: 22m }

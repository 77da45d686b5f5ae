# Generated from deploy/prometheus/alerts.yml by prometheusrule.sh. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lastgasp
spec:
  # A shutdown is a rare event whose series first appears at 1, which increase() cannot see. These rules read the
  # time of the last event instead: each fires at once, lasts ten minutes and is not disturbed by a hub restart.
  groups:
    # One group, so that the alerts of one shutdown reach Alertmanager together.
    - name: lastgasp-shutdowns
      rules:
        - alert: LastgaspSlowDispose
          expr: |
            time() - max by (service_name, component) (
              max_over_time(lastgasp_last_finding_timestamp_seconds{code="slow-dispose"}[10m])
            ) < 600
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.service_name }}: {{ $labels.component }} was slow to dispose"
            description: >-
              The step took over half its timeout, over 5 s with none, or over its --slow limit.
              The hub has the report at /?service={{ $labels.service_name | urlquery }}
            runbook: docs/runbook.md#lastgaspslowdispose

        - alert: LastgaspDisposeTimeout
          expr: |
            time() - max by (service_name, component) (
              max_over_time(lastgasp_last_finding_timestamp_seconds{code="dispose-timeout"}[10m])
            ) < 600
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.service_name }}: {{ $labels.component }} timed out while disposing"
            description: >-
              The step passed its timeout or was still running at the deadline, so its clean-up is incomplete.
              The hub has the report at /?service={{ $labels.service_name | urlquery }}
            runbook: docs/runbook.md#lastgaspdisposetimeout

        # Two owners are the usual cause of a hook that runs twice, so they alert alone only when no hook did.
        - alert: LastgaspDuplicateHook
          expr: |
            time() - max by (service_name, component) (
              max_over_time(lastgasp_last_finding_timestamp_seconds{code="duplicate-hook"}[10m])
            ) < 600
            or on (service_name)
            time() - max by (service_name) (
              max_over_time(lastgasp_last_finding_timestamp_seconds{code="multiple-owners"}[10m])
            ) < 600
          labels:
            severity: critical
          annotations:
            summary: >-
              {{ $labels.service_name }}:
              {{ with $labels.component }}a hook of {{ . }} ran twice{{ else }}two owners drove the shutdown{{ end }}
            description: >-
              Shutdown was driven more than once, so resources may have closed under running work.
              The hub has the report at /?service={{ $labels.service_name | urlquery }}
            runbook: docs/runbook.md#lastgaspduplicatehook

        - alert: LastgaspShutdownKilled
          expr: |
            time() - max by (service_name, outcome) (
              max_over_time(lastgasp_last_shutdown_timestamp_seconds{outcome=~"killed|lost|deadline"}[10m])
            ) < 600
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.service_name }}: a shutdown was cut short ({{ $labels.outcome }})"
            description: >-
              The process was ended, or stopped reporting, before its shutdown had finished.
              The hub has the report at /?service={{ $labels.service_name | urlquery }}&outcome={{ $labels.outcome }}
            runbook: docs/runbook.md#lastgaspshutdownkilled

        # Every error finding that has no alert of its own.
        - alert: LastgaspShutdownFault
          expr: |
            time() - max by (service_name, code, component) (
              max_over_time(lastgasp_last_finding_timestamp_seconds{
                code=~"abnormal-exit|closed-while-in-use|connection-holds-drain|dispose-failed|dispose-unfinished|exit-blocked|graceful-path-skipped|loop-blocked|signal-not-forwarded|work-abandoned"
              }[10m])
            ) < 600
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.service_name }}: {{ $labels.code }}{{ with $labels.component }} in {{ . }}{{ end }}"
            description: >-
              A shutdown had an error finding.
              The hub has the report at /?service={{ $labels.service_name | urlquery }}
            runbook: docs/runbook.md#lastgaspshutdownfault

    - name: lastgasp-health
      rules:
        # A hub that was never reached, one that stopped answering, and one whose target has gone.
        - alert: LastgaspHubDown
          expr: |
            count by (job, namespace) (
              up{job="lastgasp"} == 0
              or (up == 0 and on (job, instance) last_over_time(lastgasp_build_info{role="hub"}[6h]))
              or (last_over_time(lastgasp_build_info{role="hub"}[6h]) unless on (job, namespace) up)
            )
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "The lastgasp hub of job {{ $labels.job }}{{ with $labels.namespace }} in {{ . }}{{ end }} is down"
            description: Prometheus has not reached the hub for five minutes. Services run on, but their shutdowns go unseen.
            runbook: docs/runbook.md#lastgasphubdown

        # These series exist from the start, at 0, so increase() does see their first event.
        - alert: LastgaspJournalsRefused
          expr: |
            sum by (job, namespace, reason) (
              increase(lastgasp_refused_journals_total{reason=~"unauthorized|store_failed|service_limit"}[10m])
            ) > 0
          labels:
            severity: warning
          annotations:
            summary: "The lastgasp hub of job {{ $labels.job }} refused a journal ({{ $labels.reason }})"
            description: The shutdown in a refused journal is not counted and fires no alert.
            runbook: docs/runbook.md#lastgaspjournalsrefused

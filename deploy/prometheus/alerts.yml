# A shutdown is a rare event whose series first appears at 1, which increase() cannot see. These rules read the
# time of the last event instead: each fires at once, lasts ten minutes and is not disturbed by a hub restart.
groups:
  # One group, so that the alerts of one shutdown reach Alertmanager together.
  - name: lastgasp-shutdowns
    rules:
      - alert: LastgaspSlowDispose
        expr: |
          time() - max by (namespace, service_name, code, component) (
            max_over_time(lastgasp_last_finding_timestamp_seconds{code="slow-dispose"}[10m])
          ) < 600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service_name }}: {{ $labels.component }} was slow to dispose"
          impact: The step took over half its timeout, over 5 s with none, or over its --slow limit.
          # The link starts with the label hub_url of the hub's scrape target, or else with the address that is scraped.
          # The template looks these up, because as labels of the alert they would fire it again when the hub moves.
          description: &link |-
            {{- $hub := "http://localhost:9477" }}
            {{- $service := printf "namespace=%q, service_name=%q" $labels.namespace $labels.service_name }}
            {{- range printf "topk(1, max_over_time(lastgasp_last_shutdown_timestamp_seconds{%s}[10m]))" $service | query }}
              {{- with .Labels.instance }}{{ $hub = print "http://" . }}{{ end }}
              {{- with .Labels.hub_url }}{{ $hub = reReplaceAll "/+$" "" . }}{{ end }}
            {{- end -}}
            The reports{{ with $labels.namespace }} from {{ . }}{{ end }} are at {{ $hub }}/?service={{ urlquery $labels.service_name }}
            {{- with $labels.outcome }}&outcome={{ urlquery . }}{{ end }}
            {{- with $labels.code }}&code={{ urlquery . }}{{ end }}
            {{- with $labels.component }}{{ if ne . "_other" }}&component={{ urlquery . }}{{ end }}{{ end }}
          runbook: docs/runbook.md#lastgaspslowdispose

      - alert: LastgaspDisposeTimeout
        expr: |
          time() - max by (namespace, service_name, code, component) (
            max_over_time(lastgasp_last_finding_timestamp_seconds{code="dispose-timeout"}[10m])
          ) < 600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.service_name }}: {{ $labels.component }} timed out while disposing"
          impact: The step passed its timeout or was still running at the deadline, so its clean-up is incomplete.
          description: *link
          runbook: docs/runbook.md#lastgaspdisposetimeout

      # Two owners are the usual cause of a hook that runs twice, so they alert alone only when no hook did.
      - alert: LastgaspDuplicateHook
        expr: |
          time() - max by (namespace, service_name, code, component) (
            max_over_time(lastgasp_last_finding_timestamp_seconds{code="duplicate-hook"}[10m])
          ) < 600
          or on (namespace, service_name)
          time() - max by (namespace, service_name, code) (
            max_over_time(lastgasp_last_finding_timestamp_seconds{code="multiple-owners"}[10m])
          ) < 600
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.service_name }}:
            {{ with $labels.component }}a hook of {{ . }} ran twice{{ else }}two owners drove the shutdown{{ end }}
          impact: Shutdown was driven more than once, so resources may have closed under running work.
          description: *link
          runbook: docs/runbook.md#lastgaspduplicatehook

      - alert: LastgaspShutdownKilled
        expr: |
          time() - max by (namespace, service_name, outcome) (
            max_over_time(lastgasp_last_shutdown_timestamp_seconds{outcome=~"killed|lost|deadline"}[10m])
          ) < 600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.service_name }}: a shutdown was cut short ({{ $labels.outcome }})"
          impact: The process was ended, or stopped reporting, before its shutdown had finished.
          description: *link
          runbook: docs/runbook.md#lastgaspshutdownkilled

      # Every error finding that has no alert of its own.
      - alert: LastgaspShutdownFault
        expr: |
          time() - max by (namespace, service_name, code, component) (
            max_over_time(lastgasp_last_finding_timestamp_seconds{
              code=~"abnormal-exit|cleanup-skipped|closed-while-in-use|connection-holds-drain|dispose-failed|dispose-unfinished|exit-blocked|graceful-path-skipped|loop-blocked|signal-not-forwarded|task-failed|work-abandoned|work-failed"
            }[10m])
          ) < 600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.service_name }}: {{ $labels.code }}{{ with $labels.component }} in {{ . }}{{ end }}"
          impact: A shutdown had an error finding, so work or clean-up may have been lost.
          description: *link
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
          summary: "The lastgasp hub of job {{ $labels.job }}{{ with $labels.namespace }} in {{ . }}{{ end }} refused a journal ({{ $labels.reason }})"
          description: The shutdown in a refused journal is not counted and fires no alert.
          runbook: docs/runbook.md#lastgaspjournalsrefused

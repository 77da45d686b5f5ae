# Generated from deploy/helm by deploy/kubernetes/render.sh. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lastgasp
spec:
  groups:
  - name: lastgasp-shutdowns
    rules:
    - alert: LastgaspSlowDispose
      annotations:
        description: |-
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
        impact: The step took over half its timeout, over 5 s with none, or over its
          --slow limit.
        runbook: docs/runbook.md#lastgaspslowdispose
        summary: '{{ $labels.service_name }}: {{ $labels.component }} was slow to dispose'
      expr: |
        time() - max by (namespace, service_name, code, component) (
          max_over_time(lastgasp_last_finding_timestamp_seconds{code="slow-dispose"}[10m])
        ) < 600
      labels:
        severity: warning
    - alert: LastgaspDisposeTimeout
      annotations:
        description: |-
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
        impact: The step passed its timeout or was still running at the deadline, so
          its clean-up is incomplete.
        runbook: docs/runbook.md#lastgaspdisposetimeout
        summary: '{{ $labels.service_name }}: {{ $labels.component }} timed out while
          disposing'
      expr: |
        time() - max by (namespace, service_name, code, component) (
          max_over_time(lastgasp_last_finding_timestamp_seconds{code="dispose-timeout"}[10m])
        ) < 600
      labels:
        severity: critical
    - alert: LastgaspDuplicateHook
      annotations:
        description: |-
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
        impact: Shutdown was driven more than once, so resources may have closed under
          running work.
        runbook: docs/runbook.md#lastgaspduplicatehook
        summary: '{{ $labels.service_name }}: {{ with $labels.component }}a hook of
          {{ . }} ran twice{{ else }}two owners drove the shutdown{{ end }}'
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
    - alert: LastgaspShutdownKilled
      annotations:
        description: |-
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
        impact: The process was ended, or stopped reporting, before its shutdown had
          finished.
        runbook: docs/runbook.md#lastgaspshutdownkilled
        summary: '{{ $labels.service_name }}: a shutdown was cut short ({{ $labels.outcome
          }})'
      expr: |
        time() - max by (namespace, service_name, outcome) (
          max_over_time(lastgasp_last_shutdown_timestamp_seconds{outcome=~"killed|lost|deadline"}[10m])
        ) < 600
      labels:
        severity: critical
    - alert: LastgaspShutdownFault
      annotations:
        description: |-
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
        impact: A shutdown had an error finding, so work or clean-up may have been lost.
        runbook: docs/runbook.md#lastgaspshutdownfault
        summary: '{{ $labels.service_name }}: {{ $labels.code }}{{ with $labels.component
          }} in {{ . }}{{ end }}'
      expr: |
        time() - max by (namespace, service_name, code, component) (
          max_over_time(lastgasp_last_finding_timestamp_seconds{
            code=~"abnormal-exit|cleanup-skipped|closed-while-in-use|connection-holds-drain|dispose-failed|dispose-unfinished|exit-blocked|graceful-path-skipped|loop-blocked|signal-not-forwarded|task-failed|work-abandoned|work-failed"
          }[10m])
        ) < 600
      labels:
        severity: critical
  - name: lastgasp-health
    rules:
    - alert: LastgaspHubDown
      annotations:
        description: Prometheus has not reached the hub for five minutes. Services run
          on, but their shutdowns go unseen.
        runbook: docs/runbook.md#lastgasphubdown
        summary: The lastgasp hub of job {{ $labels.job }}{{ with $labels.namespace
          }} in {{ . }}{{ end }} is down
      expr: |
        count by (job, namespace) (
          up{job="lastgasp"} == 0
          or (up == 0 and on (job, instance) last_over_time(lastgasp_build_info{role="hub"}[6h]))
          or (last_over_time(lastgasp_build_info{role="hub"}[6h]) unless on (job, namespace) up)
        )
      for: 5m
      labels:
        severity: critical
    - alert: LastgaspJournalsRefused
      annotations:
        description: The shutdown in a refused journal is not counted and fires no alert.
        runbook: docs/runbook.md#lastgaspjournalsrefused
        summary: The lastgasp hub of job {{ $labels.job }}{{ with $labels.namespace
          }} in {{ . }}{{ end }} refused a journal ({{ $labels.reason }})
      expr: |
        sum by (job, namespace, reason) (
          increase(lastgasp_refused_journals_total{reason=~"unauthorized|store_failed|service_limit"}[10m])
        ) > 0
      labels:
        severity: warning

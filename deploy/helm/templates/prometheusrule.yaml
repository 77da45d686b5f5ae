{{- if and .Values.rules.enabled (include "lastgasp.hasOperator" .) }}
{{- $rules := .Files.Get "files/alerts.yml" }}
{{- with .Values.rules.runbookUrl }}
{{- $rules = replace "runbook: docs/runbook.md" (print "runbook_url: " .) $rules }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lastgasp
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.rules.labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
spec: {{- fromYaml $rules | toYaml | nindent 2 }}
{{- end }}

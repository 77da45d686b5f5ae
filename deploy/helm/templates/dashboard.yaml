{{- if .Values.dashboard.enabled }}
{{- $dashboard := .Files.Get "files/shutdown.json" | mustFromJson }}
{{- range $dashboard.templating.list }}
{{- if eq .name "hub" }}{{ $_ := set . "query" $.Values.url }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastgasp-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{- toYaml .Values.dashboard.labels | nindent 4 }}
data:
  lastgasp-shutdown.json: {{ toRawJson $dashboard | quote }}
{{- end }}

{{- if and .Values.monitor.enabled (include "lastgasp.hasOperator" .) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: lastgasp
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.monitor.labels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: lastgasp
  # Gives job="lastgasp", which LastgaspHubDown watches even before the first scrape succeeds.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: http
      interval: 15s
      relabelings:
        # Where a browser reaches the hub, for the links in alerts.
        - { action: replace, targetLabel: hub_url, replacement: {{ quote .Values.url }} }
{{- end }}

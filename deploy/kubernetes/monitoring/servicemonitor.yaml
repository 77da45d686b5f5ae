apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: lastgasp
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: lastgasp
  # Gives job="lastgasp", which LastgaspHubDown watches even before the first scrape succeeds.
  jobLabel: app.kubernetes.io/name
  endpoints:
    - port: http
      interval: 15s

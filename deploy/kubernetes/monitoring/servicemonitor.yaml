# Generated from deploy/helm by deploy/kubernetes/render.sh. Do not edit.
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
      relabelings:
        # Where a browser reaches the hub, for the links in alerts.
        - { action: replace, targetLabel: hub_url, replacement: "http://localhost:9477" }

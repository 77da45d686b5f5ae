global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: lastgasp
    static_configs:
      - targets: ["hub:9477"]
        # Where a browser reaches the hub, for the links in alerts.
        labels: { hub_url: "http://localhost:9477" }
  # Only for the memory panels: shutdowns come through the hub.
  - job_name: apps
    static_configs:
      - targets: ["app:9477"]

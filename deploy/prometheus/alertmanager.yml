# Makes one shutdown one notification. With an Alertmanager of your own, copy the child route and its receiver.
route:
  receiver: conditions
  group_by: [alertname, job, namespace]
  routes:
    # A shutdown can raise several alerts, so they are grouped by service and not by name.
    - matchers: ['alertname=~"Lastgasp.+"', 'service_name!=""']
      receiver: shutdowns
      group_by: [service_name]
      # Keep this above Prometheus's evaluation_interval.
      group_wait: 30s
      group_interval: 5m

# Replace both webhooks with your pager or chat.
receivers:
  - name: shutdowns
    webhook_configs:
      - url: http://127.0.0.1:5001/
        # These alerts end after ten minutes whether or not anything was fixed.
        send_resolved: false
  - name: conditions
    webhook_configs:
      - url: http://127.0.0.1:5001/

# Makes one shutdown one notification. With an Alertmanager of your own, copy the child route and its receiver.
route:
  receiver: conditions
  group_by: [alertname, job, namespace]
  routes:
    # A shutdown can raise several alerts, so they are grouped by service and not by name.
    - matchers: ['alertname=~"Lastgasp.+"', 'service_name!=""']
      receiver: shutdowns
      group_by: [namespace, service_name]
      # Keep this above Prometheus's evaluation_interval, which is a minute by default.
      group_wait: 75s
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

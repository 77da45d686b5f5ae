apiVersion: 1
providers:
  - name: lastgasp
    type: file
    options:
      path: /etc/grafana/dashboards

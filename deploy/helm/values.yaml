# The hub runs this image, and every wrapped pod pulls it. deploy/Dockerfile builds it.
image:
  repository: lastgasp
  # The default is the chart's appVersion. Quote a tag that looks like a number.
  tag: ""
  # Names of secrets for a private registry. Each namespace with wrapped pods needs them too.
  pullSecrets: []

# Where a browser reaches the hub. Links in alerts and on the dashboard start with it.
# The default works while `kubectl port-forward service/lastgasp 9477` runs.
url: http://localhost:9477

token:
  # A secret of yours with the key `token`. Without one, the chart makes a token and keeps it over upgrades.
  # Set this if you deploy with `helm template` or Argo CD, which would make a new token each time.
  existingSecret: ""

hub:
  # More variables, such as OTEL_EXPORTER_OTLP_ENDPOINT, as a list of `name` and `value`.
  env: []
  resources:
    requests: { cpu: 50m, memory: 128Mi }
    limits: { memory: 1Gi }
  # Journals take 512 MiB at most. The rest is for totals, ids and SQLite's log.
  storage: 2Gi
  # The default is the cluster's default class. It must not be a network file system.
  storageClassName: ""
  # On OpenShift, set the three ids to null.
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: { type: RuntimeDefault }
  nodeSelector: {}
  tolerations: []

# The policy that wraps pods with the label lastgasp/wrap=true.
wrap:
  enabled: true
  # Wrap pods only in the hub's namespace and in these, and copy the chart's token to each.
  # With none listed, pods are wrapped in every namespace, and you copy the token.
  namespaces: []

# A ServiceMonitor and a PrometheusRule, for the Prometheus Operator.
# If your Prometheus selects them by a label, as kube-prometheus-stack does with `release`, give it in `labels`.
monitor:
  enabled: true
  labels: {}
rules:
  enabled: true
  labels: {}
  # Where your team reads docs/runbook.md. Each alert links to its entry there.
  runbookUrl: ""

# A ConfigMap with the dashboard, labelled for the sidecar of Grafana's chart.
dashboard:
  enabled: true
  labels:
    grafana_dashboard: "1"

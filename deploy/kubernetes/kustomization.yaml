# The hub, scraped and alerted on. Without the Prometheus Operator, apply hub/ alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [hub, monitoring]

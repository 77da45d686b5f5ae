#!/bin/sh
# Prints prometheusrule.yaml, which is the alert rules as the Prometheus Operator takes them.
set -eu
cat <<'HEAD'
# Generated from deploy/prometheus/alerts.yml by prometheusrule.sh. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lastgasp
spec:
HEAD
sed 's/^./  &/' "$(dirname "$0")/../../prometheus/alerts.yml"

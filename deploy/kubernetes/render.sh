#!/bin/sh
# Writes the manifests in hub/ and monitoring/ from the chart, beside this script or under the directory given.
set -eu
here=$(dirname "$0")

for manifest in hub/service hub/statefulset monitoring/servicemonitor monitoring/prometheusrule; do
  file=${1:-$here}/$manifest.yaml
  rendered=$("${HELM:-helm}" template "$here/../helm" --show-only "templates/${manifest#*/}.yaml")
  mkdir -p "${file%/*}"
  echo "# Generated from deploy/helm by deploy/kubernetes/render.sh. Do not edit." >"$file"
  # The namespace is left to kubectl or kustomize.
  printf '%s\n' "$rendered" | sed '/^---$/d; /^# Source:/d; /^  namespace:/d' >>"$file"
done

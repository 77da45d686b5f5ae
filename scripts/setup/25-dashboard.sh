#!/usr/bin/env bash
# Grafana's types, for the dashboard's test.
set -euo pipefail
cd "$(dirname "$0")/../../tests/dashboard"

[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent --ignore-scripts --no-audit --no-fund

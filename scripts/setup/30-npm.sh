#!/usr/bin/env bash
# The JavaScript checkers, Grafana's types, and the packages that the test programs run on.
set -euo pipefail
cd "$(dirname "$0")/../.."

# install DIRECTORY LOCK_FILE COMMAND: runs the command unless this very lock file is installed.
install() (
  cd "$1"
  cmp --silent "$2" node_modules/.installed && exit
  output=$(bash -c "$3" 2>&1) || { echo "$output" >&2; exit 1; }
  cp "$2" node_modules/.installed
)

npm_ci='npm ci --no-audit --no-fund'
install . package-lock.json "$npm_ci"
install tests/dashboard package-lock.json "$npm_ci --ignore-scripts"
install tests/cases package-lock.json "$npm_ci"
install tests/cases/nest-12 package-lock.json "$npm_ci"
install tests/cases/nest-10 pnpm-lock.yaml 'CI=true ../node_modules/.bin/pnpm install --frozen-lockfile --ignore-scripts'
install tests/incident package-lock.json "$npm_ci && npm run generate"

#!/usr/bin/env bash
# VictoriaMetrics, as a real receiver of OTLP metrics that answers PromQL. Debian builds Prometheus 3 without its receiver.
# Debian 12's VictoriaMetrics is too old, so this unpacks unstable's package without installing it.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix=$PWD/.tools/victoria-metrics
[ ! -f "$prefix/.installed" ] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# As root, apt downloads as the user _apt.
[ "$(id -u)" != 0 ] || chown _apt "$scratch"
mkdir -p "$scratch/lists/partial"
# shellcheck disable=SC2016 # apt expands it.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
[ -n "$mirror" ] || {
  echo "apt knows no Debian mirror: run apt-get update, then run this again." >&2
  exit 1
}
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$scratch/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$scratch/lists"
  -o "Dir::Cache=$scratch" -o Acquire::Languages=none)
"${apt[@]}" update
(cd "$scratch" && "${apt[@]}" download victoria-metrics/sid)

mkdir -p "$prefix"
dpkg-deb --extract "$scratch"/victoria-metrics_*.deb "$prefix"
"$prefix/usr/bin/victoria-metrics" --version >/dev/null 2>&1
touch "$prefix/.installed"

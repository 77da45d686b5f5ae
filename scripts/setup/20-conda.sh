#!/usr/bin/env bash
# The real programs that the tests run against and Debian 12 lacks, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."

install() {
  local prefix=$PWD/.tools/$1 conda
  shift
  # The stamp is written last, so an interrupted or outdated installation is made again.
  [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$*" ] || return 0

  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "The tests need programs from conda-forge: install micromamba, mamba or conda, then run this again." >&2
    exit 1
  }
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/.installed"
}

install node12 nodejs=12
install node22 nodejs=22
install node24 nodejs=24
install kube kubernetes-server kubernetes-client etcd docker-compose
install helm kubernetes-helm

# The probe supports 3.9 to 3.14, and must leave the two older ones alone.
for version in 2.7 3.8 3.9 3.10 3.11 3.12 3.13 3.14; do
  install "python$version" "python=$version"
done

install jdk8 openjdk=8
# It builds the agent's jar, whose bytes depend on the compiler.
install jdk17 openjdk=17.0.18
install jdk25 openjdk=25.0.2
install go go-nocgo=1.26

#!/usr/bin/env bash
# The Python checkers, and the packages that the test programs run on.
set -euo pipefail
cd "$(dirname "$0")/../.."

# install NAME VERSION: makes a virtual environment, unless these very requirements are installed in it.
install() {
  local prefix
  prefix=$(realpath .tools)/$1
  ! cmp --silent tests/python/requirements.txt "$prefix/.installed" || return 0
  "$(realpath .tools)/python$2/bin/python" -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check --no-deps --requirement tests/python/requirements.txt
  cp tests/python/requirements.txt "$prefix/.installed"
}

install python-venv 3.11
install python-venv-newest 3.14

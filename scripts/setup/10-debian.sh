#!/usr/bin/env bash
# The real programs that the tests run against, from Debian.
set -euo pipefail

packages=(
  chromium chromium-driver dumb-init fonts-dejavu-core g++ postgresql prometheus prometheus-alertmanager prometheus-pushgateway
  openssl python3 redis-server systemd time tini uidmap util-linux
  dnsmasq-base iproute2 libfaketime python3-botocore
  haproxy nginx
  libgeronimo-annotation-1.3-spec-java libjetty9-java liblog4j2-java libspring-context-java libspring-expression-java tomcat10-common
)
command -v npm >/dev/null || packages+=(nodejs npm)

missing=()
for package in "${packages[@]}"; do
  [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"

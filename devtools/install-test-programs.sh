#!/bin/sh
# Installs the programs that tests need, where that takes no password. Tests skip what is missing.
set -eu

missing=""
ls /usr/share/postgresql/*/extension/postgis.control >/dev/null 2>&1 || missing="postgresql-15-postgis-3 postgresql-15"
for program in redis-server chromium caddy; do
  command -v "$program" >/dev/null || missing="$missing $program"
done
command -v systemd-analyze >/dev/null || missing="$missing systemd"
docker compose version >/dev/null 2>&1 || command -v docker-compose >/dev/null || missing="$missing docker-compose"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null ||
    echo "Could not install:$missing"
else
  echo "Some tests may be skipped. On Debian 12, get their programs with: sudo apt-get install $missing"
fi

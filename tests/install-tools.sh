#!/bin/sh
# Installs the system programs that the tests use, where that needs no password. A test whose
# program is missing is skipped, and fails in CI.
set -eu

if [ ! -x build/tools/bin/weed ] && command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/build/tools" --channel conda-forge \
    seaweedfs=4.18 docker-compose >/dev/null
fi

missing=
for pair in g++:g++ clang++:clang git:git strace:strace ip:iproute2 qemu-aarch64:qemu-user \
    aarch64-linux-gnu-g++:g++-aarch64-linux-gnu ssh:openssh-client /usr/sbin/sshd:openssh-server \
    rsync:rsync tmux:tmux pgrep:procps chromium-headless-shell:chromium-headless-shell; do
  command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
else
  echo "Some tests will be skipped. To run them, install these Debian packages or their like:$missing"
fi

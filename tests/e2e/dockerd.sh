#!/bin/bash
# dockerd.sh FOLDER: Debian 13's Docker, in a root of its own there, until it is ended. It needs root.
# It listens on FOLDER/root/run/docker.sock, and leaves this machine's network as it is.
set -euo pipefail
root=$1/root
if [[ ! -x $root/usr/sbin/dockerd ]]; then
    # shellcheck disable=SC2016
    archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mmdebstrap --quiet --variant=extract --include=docker.io,base-files,ca-certificates trixie "$root" "$archive"
fi
# shellcheck disable=SC2016
exec unshare --mount --pid --fork --kill-child=TERM bash -ec '
    mount --bind "$1" "$1" && cd "$1"
    mkdir -p proc sys dev run tmp old
    mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
    cp /etc/resolv.conf /etc/hosts etc
    echo root:x:0:0:::/bin/sh >etc/passwd && echo root:x:0: >etc/group
    rm -f run/docker.pid var/run/docker.pid
    pivot_root . old
    echo "{\"features\": {\"containerd-snapshotter\": true}}" >daemon.json
    exec /usr/sbin/dockerd --config-file /daemon.json --host unix:///run/docker.sock --iptables=false --ip-forward=false --bridge=none' - "$root"

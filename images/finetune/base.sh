#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Makes base.tar, the root file system under the Dockerfile, from the locked packages.
# No container registry is needed. Runs as root, or as a user who has subordinate ids.
#
# DSRECIPE_APT_SOURCES and DSRECIPE_APT_CONF, if set, are the sources.list and apt.conf to
# download with. The image keeps neither. In a bundle, nothing is downloaded.
set -euo pipefail
cd "$(dirname "$0")"

command -v mmdebstrap >/dev/null || {
    echo "error: mmdebstrap is needed; install it with: sudo apt-get install mmdebstrap" >&2
    exit 2
}
# shellcheck source=steps/apt_sources.sh
source steps/apt_sources.sh
key=$(cat base.sh steps/base.txt | sha256sum)
if [[ -s base.tar && -f base.tar.key && $(<base.tar.key) == "$key" ]]; then
    echo "base.tar is up to date"
    exit
fi

# The hooks may run as another user, who can read variables but not our files.
PINS=$(grep -v '^#' steps/base.txt)
export PINS SOURCE_DATE_EPOCH=315532800 DSRECIPE_APT_SOURCES=${DSRECIPE_APT_SOURCES:-} DSRECIPE_APT_CONF=${DSRECIPE_APT_CONF:-}
DSRECIPE_APT_CONF+=${SSL_CERT_FILE:+$'\n'"Acquire::https::CaInfo \"$SSL_CERT_FILE\";"}

# shellcheck disable=SC2016
{
    prepare='cd "$1"
        for folder in bin sbin lib lib64; do mkdir -p usr/$folder; ln -s usr/$folder $folder; done
        cp etc/apt/sources.list default.list
        [ -z "$DSRECIPE_APT_SOURCES" ] || echo "$DSRECIPE_APT_SOURCES" >etc/apt/sources.list
        echo "$DSRECIPE_APT_CONF" >etc/apt/apt.conf.d/99download'
    verify='for deb in "$1"/var/cache/apt/archives/*.deb; do
            pin="$(sha256sum <"$deb" | cut -c-64)  $(dpkg-deb --show "$deb" | tr "\t" =)"
            echo "$PINS" | grep -qxF "$pin" || { echo "error: not in the lock: $pin" >&2; exit 1; }
        done'
    tidy='cd "$1"
        mv default.list etc/apt/sources.list
        rm -f etc/apt/apt.conf.d/99download var/lib/apt/lists/*_*
        : >etc/resolv.conf
        : >etc/hostname'
}

make_base() {
    mmdebstrap --variant=custom --format=tar --architectures=amd64 --skip=cleanup/apt/lists \
        --include="$(awk '{ printf "%s,", $2 }' <<<"$PINS")" --setup-hook="$prepare" --extract-hook="$verify" \
        --customize-hook="$tidy" bookworm - 2>&1 >base.tar.part | tee "$scratch/log" >&2
}

# Each snapshot has all the packages, so it takes the archive's place.
make_base_from_snapshot() {
    local stamp
    for stamp in $(snapshot_stamps steps/base.snapshots.txt); do
        grep -qE '^E: (Version .* not found|Failed to fetch|Unable to locate|The repository)' "$scratch/log" || return
        echo "note: the archive lacks a locked package; trying the distro's snapshot $stamp"
        DSRECIPE_APT_SOURCES=$(snapshot_sources steps/base.snapshots.txt "$stamp")
        ! make_base || return 0
    done
    false
}

umask 022
scratch=$(mktemp -d)
trap 'rm -rf base.tar.part "$scratch"' EXIT
if [[ -f artifacts/format ]]; then
    chmod 755 "$scratch"
    DSRECIPE_APT_SOURCES=$(bundle_source artifacts/system "$scratch/bundle")
    make_base
else
    make_base || make_base_from_snapshot
fi
mv base.tar.part base.tar
echo "$key" >base.tar.key

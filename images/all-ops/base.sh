#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Makes base.tar, the root file system under the Dockerfile, from the locked packages.
# No container registry is needed. Runs as root, or as a user who has subordinate ids.
# It ends with status 2 where this machine can't run mmdebstrap.
#
# DSRECIPE_APT_SOURCES and DSRECIPE_APT_CONF, if set, are the sources.list and apt.conf to
# download with. The image keeps neither. In a bundle, nothing is downloaded.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=steps/apt_sources.sh
source steps/apt_sources.sh
release=bookworm arch=amd64

# die STATUS MESSAGE
die() {
    echo "error: $2" >&2
    exit "$1"
}

# download SOURCES: the lock has each file's hash, so this machine needs none of Debian's keys.
download() {
    echo "$1" >"$state/sources.list"
    cat >"$state/apt.conf" <<CONF
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architecture "$arch";
APT::Get::AllowUnauthenticated "true";
APT::Sandbox::User "root";
Acquire::AllowInsecureRepositories "true";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "$state/lists";
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "-";
Dir::State::Lists "$state/lists";
Dir::State::status "/dev/null";
${SSL_CERT_FILE:+Acquire::https::CaInfo \"$SSL_CERT_FILE\";}
${DSRECIPE_APT_CONF:-}
CONF
    local apt=(apt-get --config-file "$state/apt.conf" -qq)
    ("${apt[@]}" update; cd "$state/downloads" && "${apt[@]}" download "${packages[@]}") >"$state/log" 2>&1 ||
        { grep -E '^E: |^W: Failed' "$state/log" >&2 && false; }
}

# Each snapshot has all the packages, so it takes the archive's place.
download_from_snapshot() {
    local stamp
    for stamp in $(snapshot_stamps steps/base.snapshots.txt); do
        echo "note: the archive lacks a locked package; trying the distro's snapshot $stamp"
        ! download "$(snapshot_sources steps/base.snapshots.txt "$stamp")" || return 0
    done
    false
}

# take_locked FOLDER: only files with the lock's hashes are ever unpacked.
take_locked() {
    local -A files=()
    local file hash package
    for file in "$1"/*.deb; do
        files[$(sha256sum <"$file" | cut -c-64)]=$file
    done
    while read -r hash package _; do
        [[ ${files[$hash]:-} ]] || die 1 "$package does not match its SHA-256 in the lock"
        cp "${files[$hash]}" "$scratch/locked"
    done <<<"$pins"
}

# The hooks may run as another user, who can read variables but not our files.
# shellcheck disable=SC2016
make_base() {
    local prepare='cd "$1"
        for folder in bin sbin lib lib64; do mkdir -p usr/$folder; ln -s usr/$folder $folder; done'
    # Some of these files tell one release of mmdebstrap from another.
    local tidy='cd "$1"
        echo "$SOURCES" >etc/apt/sources.list
        rm -f etc/dpkg/dpkg.cfg.d/99mmdebstrap var/lib/apt/lists/*_* var/cache/debconf/*-old var/lib/dpkg/*-old
        rm -f var/lib/dpkg/arch var/lib/dpkg/cmethopt
        : >var/lib/dpkg/available
        : >etc/resolv.conf
        : >etc/hostname'
    SOURCE_DATE_EPOCH=315532800 SOURCES=$sources mmdebstrap "${mode[@]}" --variant=custom --format=tar \
        --architectures="$arch" --dpkgopt=force-unsafe-io --skip=cleanup/apt/lists --include="${packages[*]}" \
        --setup-hook="$prepare" --customize-hook="$tidy" "$release" - "$(bundle_source "$scratch/locked" "$scratch/archive")"
}

key=$(cat base.sh steps/base.txt | sha256sum)
if [[ -s base.tar && -f base.tar.key && $(<base.tar.key) == "$key" ]]; then
    echo "base.tar is up to date"
    exit
fi

command -v mmdebstrap >/dev/null || die 2 "mmdebstrap was not found"
mode=(--mode=root)
if ((EUID != 0)); then
    mode=(--mode=unshare)
    mmdebstrap --unshare-helper true || die 2 "mmdebstrap needs root, or newuidmap and a user namespace"
    # Its users are not this one, so a folder in a home is closed to them.
    mmdebstrap --unshare-helper test -w "${TMPDIR:-/tmp}" 2>/dev/null || export TMPDIR=/tmp
elif ! unshare --mount true 2>/dev/null; then
    mode+=(--skip=check/canmount --skip=chroot/mount)
fi

pins=$(grep -v '^#' steps/base.txt)
mapfile -t packages < <(awk '{ print $2 }' <<<"$pins")
sources=$(debian_sources "$release") || die 2 "mmdebstrap did not name Debian's archive"
umask 022
scratch=$(mktemp -d)
trap 'rm -rf base.tar.part "$scratch"' EXIT
# mmdebstrap reads its archive as another user, while apt's files may hold a mirror's password.
chmod 711 "$scratch"
state=$scratch/apt
mkdir -m 700 "$state" "$state"/{lists,lists/partial,downloads} "$scratch/locked"
if [[ -f artifacts/format ]]; then
    take_locked artifacts/system
else
    echo "downloading ${#packages[@]} packages"
    download "${DSRECIPE_APT_SOURCES:-$sources}" || download_from_snapshot || die 1 "can't download the base's packages"
    take_locked "$state/downloads"
fi
make_base >base.tar.part
mv base.tar.part base.tar
echo "$key" >base.tar.key

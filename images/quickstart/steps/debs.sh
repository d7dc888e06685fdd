#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# debs.sh PINS PACKAGE...
# An image gets exactly the packages in PINS. A live host gets those PACKAGEs that it
# lacks, at whatever version its archive has, and keeps everything that it had.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
pins=$steps/$1
shift

as_root=()
if ((EUID != 0)); then
    as_root=(sudo)
fi

installed() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package}=${Version}\n' | sed -n 's/^installed //p'
}

if [[ $live ]]; then
    mapfile -t wanted < <(printf '%s\n' "$@" | grep -vxFf <(installed | cut -d= -f1))
    options=(--no-upgrade --no-remove)
else
    mapfile -t wanted < <(awk '!/^#/ { print $2 }' "$pins" | grep -vxFf <(installed))
    options=(--allow-downgrades)
fi
if ((${#wanted[@]} == 0)); then
    echo "all are installed already"
    exit
fi
command -v "${as_root[0]:-true}" >/dev/null || die "root must install these first: apt-get install ${wanted[*]}"

# apt works from a state of its own, so no list, cache or setting stays behind.
trap '"${as_root[@]}" rm -rf "$scratch"' EXIT
chmod 711 "$scratch"
mkdir -p "$scratch"/{lists,archives}/partial
(
    umask 077
    cat >"$scratch/apt.conf" <<CONF
Dir::State::Lists "$scratch/lists";
Dir::Cache::Archives "$scratch/archives";
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
Acquire::Retries "3";
Dpkg::Use-Pty "false";
${SSL_CERT_FILE:+Acquire::https::CaInfo \"$SSL_CERT_FILE\";}
${DSRECIPE_APT_CONF:-}
CONF
    if [[ ${DSRECIPE_APT_SOURCES:-} ]]; then
        echo "$DSRECIPE_APT_SOURCES" >"$scratch/sources.list"
        echo "Dir::Etc::SourceList \"$scratch/sources.list\"; Dir::Etc::SourceParts \"-\";" >>"$scratch/apt.conf"
    fi
)
apt_get() {
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} \
        ${https_proxy:+"https_proxy=$https_proxy"} \
        apt-get --config-file "$scratch/apt.conf" -qq --no-install-recommends "$@"
}

# A live host may have a broken source that has nothing to do with us.
apt_get update || [[ $live ]]
apt_get install --download-only "${options[@]}" "${wanted[@]}" ||
    die "the archive did not give these packages. If it has dropped a locked version, run \`dsrecipe lock\` again"

for deb in "$scratch"/archives/*.deb; do
    package=$(dpkg-deb --show "$deb" | sed 's/\t/=/')
    locked=$(awk -v package="$package" '$2 == package { print $1 }' "$pins")
    if [[ $locked ]]; then
        [[ $(sha256sum <"$deb") == "$locked  -" ]] || die "$package does not match its SHA-256 in the lock"
    elif [[ $live ]]; then
        echo "note: $package is this host's version, not the lock's; apt has checked its signature"
    else
        die "apt wants $package, which is not in the lock"
    fi
done
echo "installing ${#wanted[@]} packages"
apt_get install --no-download "${options[@]}" "${wanted[@]}" >"$scratch/install.log" 2>&1 || {
    cat "$scratch/install.log"
    die "apt could not install the packages"
}

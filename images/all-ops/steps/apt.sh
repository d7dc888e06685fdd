# Rendered by dsrecipe. Edit the recipe, not this file.
# shellcheck shell=bash disable=SC2154
# What system.sh needs of apt. A package is a NAME, or NAME=VERSION.

installed() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package}=${Version}\n' | sed -n 's/^installed //p'
}

missing() {
    printf '%s\n' "$@" | grep -vxFf <(installed | cut -d= -f1)
}

identify() {
    dpkg-deb --show "$1" | tr '\t' =
}

apt_get() {
    local manners=(--no-upgrade)
    [[ ! $exact ]] || manners=(--allow-downgrades)
    [[ ! $live ]] || manners+=(--no-remove)
    [[ $1 == install ]] || manners=()
    as_root DEBIAN_FRONTEND=noninteractive apt-get --config-file "$scratch/apt.conf" -qq --no-install-recommends \
        "${manners[@]}" "$@"
}

# Only after an install that was cut short.
finish_pending_work() {
    [[ $(as_root dpkg --audit 2>&1; ls /var/lib/dpkg/updates) ]] || return 0
    echo "finishing an installation that was cut short"
    as_root DEBIAN_FRONTEND=noninteractive dpkg --configure --pending >/dev/null 2>&1 || true
    local torn
    mapfile -t torn < <(dpkg-query --show --showformat='${db:Status-Eflag} ${Package}\n' | sed -n 's/^reinstreq //p')
    quietly apt_get install --fix-broken
    ((${#torn[@]} == 0)) || quietly apt_get install --reinstall --upgrade "${torn[@]}"
    as_root rm -f "$scratch"/archives/*.deb
}

prepare() {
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
Dpkg::Options:: "--force-confold";
// A new instance is often still busy with unattended upgrades.
DPkg::Lock::Timeout "600";
${SSL_CERT_FILE:+Acquire::https::CaInfo \"$SSL_CERT_FILE\";}
${DSRECIPE_APT_CONF:-}
CONF
        # Where Apptainer maps one user alone, there is no other for apt to download as.
        if grep -qsxE ' *0 +[0-9]+ +1' /proc/self/uid_map && (($(wc -l </proc/self/uid_map) == 1)); then
            echo 'APT::Sandbox::User "root";' >>"$scratch/apt.conf"
        fi
        if [[ ${DSRECIPE_APT_SOURCES:-} ]]; then
            echo "$DSRECIPE_APT_SOURCES" >"$scratch/sources.list"
            echo "Dir::Etc::SourceList \"$scratch/sources.list\"; Dir::Etc::SourceParts \"-\";" >>"$scratch/apt.conf"
        fi
    )
    # A live host may have a broken source that has nothing to do with us.
    apt_get update || [[ $live ]]
    finish_pending_work
}

fetch() {
    apt_get install --download-only "$@"
}

fetched() {
    compgen -G "$scratch/archives/*.deb"
}

install_fetched() {
    apt_get install --no-download "$@"
}

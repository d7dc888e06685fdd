#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# system.sh [--list] PACKAGER PINS PACKAGE... [--compiler PACKAGE...]
# An image gets exactly the packages in PINS. A live host gets those PACKAGEs that it lacks, at whatever
# version its archive has, and keeps everything that it had; with DSRECIPE_STRICT it gets the pins too.
# --list only names what would be installed. DSRECIPE_NO_COMPILER leaves out what only compiling the ops needs.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

list_only=
[[ $1 != --list ]] || { list_only=1 && shift; }
packager=$1 pins=$steps/$2 exact=${DSRECIPE_STRICT:-}
[[ $live ]] || exact=1
shift 2
names=()
for name; do
    [[ $name == --compiler ]] || names+=("$name")
    [[ $name != --compiler || ! ${DSRECIPE_NO_COMPILER:-} ]] || break
done
# shellcheck source=apt.sh
source "$steps/$packager.sh"

# A live host has a base of its own, so of the lock's only what it has already is held to the pins.
unmet_pins() {
    local -A versions=()
    local pin kind
    while read -r pin; do
        versions[${pin%%=*}]+=" $pin "
    done < <(installed)
    while read -r _ pin kind; do
        local have=${versions[${pin%%=*}]:-}
        [[ $kind != compiler || ! ${DSRECIPE_NO_COMPILER:-} ]] || continue
        [[ $have == *" $pin "* || ($live && $kind == base && ! $have) ]] || echo "$pin"
    done < <(grep -v '^#' "$pins")
}

check_download() {
    local package locked
    package=$(identify "$1")
    ! grep -qf <(sed '/^#/d; s/^/^/' "$steps/drivers.txt") <<<"$package" ||
        die "$packager wants to install $package, a part of NVIDIA's driver. The driver is the host's"
    locked=$(awk -v package="$package" '$2 == package { print $1 }' "$pins")
    if [[ $locked ]] && has_hash "$1" "$locked"; then
        return
    fi
    # A live host may be a relative of the lock's distro, with builds of its own.
    if [[ $artifacts ]]; then
        die "the bundle's $package does not match the lock"
    elif [[ ! $exact ]]; then
        echo "note: $package is this host's, not the lock's; $packager has checked its signature"
    elif [[ $locked ]]; then
        die "$package does not match its SHA-256 in the lock"
    elif [[ $'\n'$(installed) == *$'\n'"${package%%=*}="* ]]; then
        echo "note: $package is not in the lock, but was here and must move with it; $packager has checked its signature"
    else
        die "$packager wants $package, which is not in the lock"
    fi
}

why_not_fetched() {
    if [[ ! $artifacts ]]; then
        echo "the archive did not give these packages.${exact:+ If it has dropped a locked version, run \`dsrecipe lock\` again}"
    elif [[ $exact ]]; then
        echo "the bundle does not have all that these packages need here"
    else
        echo "the bundle's packages don't fit this host's versions; with --strict, those give way to the lock's"
    fi
}

if [[ $exact ]]; then
    mapfile -t wanted < <(unmet_pins)
else
    mapfile -t wanted < <(missing "${names[@]}")
fi
# The mark stays if we are killed, when the packages may all be there and not yet be set up.
mark=$prefix/installing
if [[ $list_only ]]; then
    [[ ${#wanted[@]} == 0 && ! -e $mark ]] || echo "${wanted[*]:-${names[*]}}"
    exit
fi
if [[ ${#wanted[@]} == 0 && ! -e $mark ]]; then
    echo "all are installed already"
    exit
fi

# The packager works from a state of its own, so no list, cache or setting stays behind.
trap 'as_root rm -rf "$scratch"' EXIT
touch "$mark"
prepare
if ((${#wanted[@]})); then
    fetch "${wanted[@]}" || die "$(why_not_fetched)"
    mapfile -t files < <(fetched)
    for file in "${files[@]}"; do
        check_download "$file"
    done
    echo "installing ${#files[@]} packages"
    quietly install_fetched "${wanted[@]}" || die "$packager could not install the packages"
fi
rm "$mark"
# Only in an image, where they would tell one build from the next.
[[ ${DSRECIPE_PREFIX:-} ]] || rm -f /var/log/{dpkg.log,alternatives.log,apt/*} /var/cache/ldconfig/aux-cache \
    /var/{cache/debconf,lib/dpkg}/*-old

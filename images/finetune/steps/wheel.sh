#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# The wheel of the compiled ops, or of an extension: taken from elsewhere if it can be, and kept if it was built.
#   wheel.sh find PATTERN KEY GLIBC MARCH [PINNED_FILE SHA256]   look for it in each of $DSRECIPE_WHEELS
#   wheel.sh keep PATTERN KEY GLIBC MARCH [PINNED_FILE SHA256]   put it into the first folder among those
#   wheel.sh unless SCRIPT ARGUMENT...                           run a step that only compiling needs
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

if [[ $1 == unless ]]; then
    if has_wheel; then
        echo "not needed: the compiled ops are at hand"
    else
        bash "$steps/$2" "${@:3}"
    fi
    exit
fi

key=$(key_for_this_machine "$3" "$4" "$5")
home=$prefix/wheels what="the ops"
[[ $2 == deepspeed-* ]] || home=$prefix/built/${2%%-*} what=${2%%-*}
name=${2/@/$key} ours=$home/${2/@/$key} pinned_file=${6:-} pinned_hash=
[[ $pinned_file != "$name" ]] || pinned_hash=$7
mapfile -t places < <(printf '%s\n' "${DSRECIPE_WHEELS:-}" | sed '/^$/d')
# There while our wheel is one that the lock does not vouch for, and that was not compiled here.
on_trust=$prefix/wheel-on-trust
[[ $2 == deepspeed-* ]] || on_trust=$home-on-trust
exact=${DSRECIPE_STRICT:-}
[[ $live ]] || exact=1 places=("$prefix/offered" "${places[@]}")

# A URL may have a password before its path and a signature after it.
shown() {
    sed -E 's|://[^/]*@|://****@|; s|\?.*||' <<<"$1"
}

# get PLACE FILE: into the scratch folder.
get() {
    local folder=${1%%\?*}
    rm -f "$scratch/$2"
    if [[ $1 != *://* ]]; then
        [[ -f $1/$2 ]] && cp "$1/$2" "$scratch/$2"
    elif ! fetch_url "${folder%/}/$2${1#"$folder"}" "$scratch/$2" >"$scratch/fetch.log" 2>&1; then
        echo "$(shown "$1") did not give $2: $(shown "$(tail -n 1 "$scratch/fetch.log")")"
        false
    fi
}

hash_beside() {
    head -c 64 "$1.sha256" | tr A-F a-f
}

# The names of a zip's files are not compressed.
has_key() {
    grep -qaF "/key-$key.txt" "$1"
}

# A zip ends with a record of 22 bytes.
is_whole() {
    [[ $(tail -c 22 "$1" | od -An -N4 -tx1) == ' 50 4b 05 06' ]]
}

refuse() {
    echo "note: the wheel in $(shown "$1") is refused: $2"
    false
}

# take PLACE [SHA256]: without the lock's hash, the one beside the wheel must do.
take() {
    local hash=${2:-} whose="in the lock"
    get "$1" "$name" || return
    if [[ ! $hash ]]; then
        get "$1" "$name.sha256" || refuse "$1" "neither the lock nor a file beside it gives its SHA-256" || return
        hash=$(hash_beside "$scratch/$name") whose="beside it"
    fi
    has_hash "$scratch/$name" "$hash" || refuse "$1" "it does not match the SHA-256 $whose" || return
    is_whole "$scratch/$name" || refuse "$1" "it is cut short" || return
    has_key "$scratch/$name" || refuse "$1" "it was built for another stack" || return
    rm -f "$on_trust"
    [[ ${2:-} ]] || touch "$on_trust"
    install --mode 644 "$scratch/$name" "$ours.part" && mv "$ours.part" "$ours" || return
    echo "taking $name from $(shown "$1"); it matches the SHA-256 $whose"
}

take_pinned() {
    local place
    for place in "${places[@]}"; do
        ! take "$place" "$pinned_hash" || return 0
    done
    false
}

take_unpinned() {
    local place
    for place in "${places[@]}"; do
        [[ ! $pinned_hash || $place != *://* ]] || continue
        ! take "$place${pinned_hash:+/unpinned}" || return 0
    done
    false
}

find_wheel() {
    local place may_trust=1
    [[ ! $exact || ! $pinned_file ]] || may_trust=
    [[ -f $ours && ($may_trust || ! -e $on_trust) ]] || rm -rf "$home" "$on_trust"
    mkdir -p "$home"
    if [[ $pinned_hash ]] && ! has_hash "$ours" "$pinned_hash" && take_pinned; then
        return
    elif [[ -f $ours ]]; then
        echo "it is here already"
    elif [[ ! $may_trust ]] || ! take_unpinned; then
        for place in "${places[@]}"; do
            [[ ! $live || $place == *://* || -e $place/$name ]] || echo "$place has no $name"
        done
        echo "none is at hand, so $what will be compiled"
    fi
}

# Several machines may share the folder, so each writes under a name of its own first.
put() {
    local part=$1/.$HOSTNAME-$$.part
    mkdir -p "$1" && cp "$ours" "$part" && mv "$part" "$1/$name" &&
        echo "$2  $name" >"$part" && mv "$part" "$1/$name.sha256" && return
    rm -f "$part"
    false
}

is_kept_in() {
    [[ -f $1/$name.sha256 ]] && has_hash "$1/$name" "$(hash_beside "$1/$name")" && is_whole "$1/$name" &&
        has_key "$1/$name"
}

keep_wheel() {
    local place hash
    hash=$(sha256sum <"$ours" | cut -c-64)
    for place in "${places[@]}"; do
        [[ $place != *://* ]] || continue
        # A compilation under another prefix differs in some bytes, and can't stand under the pinned one's name.
        [[ ! $pinned_hash || $hash == "$pinned_hash" ]] || place+=/unpinned
        # A sound wheel stays, unless ours is the pinned one and that is not.
        ! is_kept_in "$place" || { [[ $hash == "$pinned_hash" ]] && ! has_hash "$place/$name" "$hash"; } || return 0
        put "$place" "$hash" && echo "kept $name in $place" && return
        echo "note: can't write to $place, so the wheel is not kept there"
    done
}

"$1_wheel"

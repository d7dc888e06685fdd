#!/bin/bash
# projects.sh DSRECIPE [NAME[EXTRA]...]: unpacks each trainer's newest sdist, and runs a first `lock` in it with no edit.
# Beside it, uv resolves the same project with its DeepSpeed extra, for the Python that the lock chose.
set -euo pipefail
dsrecipe=$(realpath "$1") work=$(mktemp -d)
trainers=("${@:2}")
((${#trainers[@]})) || trainers=('trl[deepspeed]' llamafactory 'axolotl[deepspeed]' alignment-handbook ms-swift 'xtuner[deepspeed]'
    'accelerate[deepspeed]')
trap 'rm -rf "$work"' EXIT
export UV_SYSTEM_CERTS=1
[[ ! ${PIP_INDEX_URL:-} ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}

# unpack NAME: into the working folder. Its wheel's metadata tells the release, so none of its code runs yet.
unpack() {
    local url
    url=$(uv pip compile --quiet --no-deps --python-version 3.12 --format pylock.toml - <<<"$1" |
        sed -nE 's/^sdist = \{ url = "([^"]*)".*/\1/p')
    [[ $url ]] && curl --fail --silent --show-error --location "$url" | tar --extract --gzip --strip-components 1 &&
        basename "$url" .tar.gz
}

# outcome COMMAND...: yes or no, and the seconds.
outcome() {
    local start=$SECONDS answer=yes
    "$@" >"$work/log" 2>&1 || { answer=no && tail --lines 8 "$work/log" >&2; }
    echo "$answer $((SECONDS - start))"
}

ours=0 uvs=0 count=0
printf '%-28s %-12s %-12s %s\n' project dsrecipe uv stack
for trainer in "${trainers[@]}"; do
    name=${trainer%%[*}
    mkdir "$work/$name" && cd "$work/$name"
    release=$(unpack "$name") || { echo "$name has no sdist" >&2 && continue; }
    read -r locked seconds < <(outcome "$dsrecipe" lock)
    stack=$(grep -oE '^DeepSpeed [^,]*, torch [^,]*, Python [0-9.]*' "$work/log" || true)
    python=${stack##* }
    echo ".${trainer#"$name"}" >"$work/wanted.txt"
    read -r resolved uv_seconds < <(outcome uv pip compile --python-version "${python:-3.11}" "$work/wanted.txt")
    printf '%-28s %-12s %-12s %s\n' "$release" "$locked, $seconds s" "$resolved, $uv_seconds s" "$stack"
    [[ $locked == no ]] || ours=$((ours + 1))
    [[ $resolved == no ]] || uvs=$((uvs + 1))
    count=$((count + 1))
done
echo "of $count projects, dsrecipe locks $ours with no edit, and uv resolves $uvs"
((count > 0))

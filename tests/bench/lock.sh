#!/bin/bash
# lock.sh DSRECIPE: a cold `lock` against each client alone, in turns; the CPU time of `lock --check` and `render`.
set -euo pipefail
dsrecipe=$(realpath "$1") work=$(mktemp -d)
cp "$(dirname "$0")/../../recipes/quickstart.yaml" "$work/recipe.yaml"
trap 'rm -rf "$work"' EXIT
cd "$work"
export UV_SYSTEM_CERTS=1 UV_CACHE_DIR=$work/cold/uv
[[ ! ${PIP_INDEX_URL:-} ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}

ours() {
    rm -f recipe.lock
    "$dsrecipe" lock
}

# One resolution, of torch and DeepSpeed.
uv_alone() {
    sed -nE 's/^  (torch|deepspeed): /\1==/p' recipe.lock | uv pip compile --python-version 3.11 --format pylock.toml -
}

# One update and one closure, from an empty package database.
apt_alone() {
    local command=(apt-get -o Dir::State::Lists="$PWD/cold" -o Dir::Cache="$PWD/cold" -o Dir::State::status=/dev/null
        -o Dir::Cache::pkgcache=pkgcache.bin -o Acquire::Languages=none -o Acquire::GzipIndexes=false
        -o APT::Sandbox::User=root -o Debug::NoLocking=1)
    "${command[@]}" update
    "${command[@]}" install --print-uris --yes --no-install-recommends '?essential' apt python3-venv python3-dev g++
}

seconds() {
    rm -rf cold && mkdir -p cold/{partial,archives/partial}
    local start=$EPOCHREALTIME
    "$1" >log 2>&1 || { cat log >&2 && return 1; }
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

for ((pair = 0; pair < ${PAIRS:-5}; pair++)); do
    lock=$(seconds ours) uv=$(seconds uv_alone) apt=$(seconds apt_alone)
    awk -v lock="$lock" -v uv="$uv" -v apt="$apt" \
        'BEGIN { printf "%.2f = lock %.1f s over the slower of uv %.1f s and apt %.1f s\n", lock / (uv > apt ? uv : apt), lock, uv, apt }'
done | tee pairs.txt
echo "median: $(sort -n pairs.txt | awk '{ ratios[NR] = $1 } END { print ratios[int((NR + 1) / 2)] }') (target: at most 1.2)"

hyperfine --shell=none --warmup 5 --style none --export-json times.json \
    -n 'lock --check' "'$dsrecipe' lock --check" -n render "'$dsrecipe' render" 2>/dev/null
jq -r '.results[] | "\(.command): \((.user + .system) * 1000 | round) ms of CPU (target: 100 ms)"' times.json

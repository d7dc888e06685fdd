#!/bin/bash
# `make bench-install`: bootstrap.sh with its wheel at hand, up to the tests, against a plain `uv pip install` of the
# same packages. Both start with empty caches. They take turns at going first.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD work=$PWD/build/bench-install
mkdir -p "$work" && cd "$work"
export PATH=$root/build:$PATH UV_SYSTEM_CERTS=1
[[ ! ${PIP_INDEX_URL:-} ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}
cp "$root/recipes/quickstart.yaml" recipe.yaml
dsrecipe lock >/dev/null && dsrecipe render >/dev/null
script=(bash images/quickstart/bootstrap.sh --prefix prefix --wheels wheels)

seconds_since() {
    awk -v start="$1" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.1f\n", end - start }'
}

time_script() {
    local start=$EPOCHREALTIME line
    "${script[@]}" | while read -r line; do
        [[ $line != '==> ds_report' ]] || seconds_since "$start"
        [[ $line != 'no prebuilt wheel found'* ]] || exit 1
    done
}

time_uv() {
    local start=$EPOCHREALTIME
    export UV_CACHE_DIR=prefix/cache
    ./uv venv --quiet --python /usr/bin/python3 prefix/env
    ./uv pip install --quiet --python prefix/env --requirements requirements.txt
    seconds_since "$start"
}

afresh() {
    rm -rf prefix && sync && "$1"
}

rm -rf prefix
"${script[@]}" >first.log
cp prefix/env/bin/uv .
sed -n '/^\[python\.stack/,/^$/ s/ sha256:.*//p' images/quickstart/pins/stack.txt >requirements.txt
echo "wheels/$(ls prefix/wheels)" >>requirements.txt
for ((pair = 0; pair < ${PAIRS:-5}; pair++)); do
    ((pair % 2)) || ours=$(afresh time_script)
    theirs=$(afresh time_uv)
    ! ((pair % 2)) || ours=$(afresh time_script)
    awk -v a="$ours" -v b="$theirs" 'BEGIN { printf "%.2f = script %.1f s over uv %.1f s\n", a / b, a, b }'
done | tee pairs.txt
rm -rf prefix
echo "median: $(sort -n pairs.txt | awk '{ ratios[NR] = $1 } END { print ratios[int((NR + 1) / 2)] }') (target: at most 1.2)"

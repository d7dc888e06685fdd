#!/bin/bash
# matrix.sh DSRECIPE: `lock` of a usual matrix, of one with ten times the cells, and of its closures with one cell each.
set -euo pipefail
dsrecipe=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# seconds MATRIX
seconds() {
    rm -rf recipe.*
    echo "{base: bootstrap, deepspeed: {ops: fused_adam}, packages: transformers, matrix: {torch: [2.14, 2.15, 2.16], $1}}" >recipe.yaml
    local start=$EPOCHREALTIME
    "$dsrecipe" lock >log 2>&1 || { cat log >&2 && return 1; }
    tail -1 log >&2
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

seconds 'gpus: a100' >/dev/null # fills uv's cache
least=$(seconds 'gpus: a100')
usual=$(seconds 'gpus: [a100, l4, h100, b200]')
large=$(seconds 'gpus: [a100, a10, l4, l40s, h100, h200, b200, rtx-3090, rtx-4090, rtx-5090], gpus_per_node: [1, 2, 4, 8]')
awk -v least="$least" -v usual="$usual" -v large="$large" 'BEGIN {
    printf "3 cells %.1f s, 12 cells %.1f s, 120 cells %.1f s: ten times the cells take %.2f times as long\n", least, usual, large, large / usual }'

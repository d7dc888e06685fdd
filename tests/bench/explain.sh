#!/bin/bash
# explain.sh DSRECIPE: its speed by CPU time, and its memory, on 1 GB logs of several shapes.
set -euo pipefail
logs=$(dirname "$0")/../logs
log=$(mktemp)
trap 'rm -f "$log"' EXIT

training() { yes "[2026-01-05 10:00:00,123] [INFO] [logging.py:96:log_dist] [Rank 0] step=10, skipped=0, lr=[1e-05], loss=1.2041"; }
failures() { yes "$(cat "$logs"/first/*.log)"; }
one_line() { training | tr '\n' '\r'; }
short_lines() { seq inf; }
blank_lines() { yes ""; }
utf16() { training | head --bytes 500MB | iconv -t UTF-16; }

printf '%-12s %6s %8s   (targets: 50 MB/s, 32 MB)\n' shape MB/s "peak MB"
for shape in training failures one_line short_lines blank_lines utf16; do
    head --bytes 1GB <("$shape") >"$log"
    { /usr/bin/time --quiet --format '%U %S %M' "$1" explain "$log" 2>&1 >/dev/null || true; } |
        awk -v shape="$shape" '{ printf "%-12s %6.0f %8.1f\n", shape, 1000 / ($1 + $2), $3 / 1000 }'
done

#!/bin/bash
# conflicts.sh DSRECIPE: how the time and the memory of `solve` grow with the number of lines.
set -euo pipefail
dsrecipe=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Each kind prints that many lines. All but `pins` conflict with torch 2.8, unless they override what it pins.
pins() { seq -f 'package-%.0f==1.0' $(($1 - 3)) && printf '%s\n' torch==2.8.0 triton==3.4.0 numpy==2.2.6; }
irrelevant() { seq -f 'package-%.0f==1.0' $(($1 - 1)) && echo torchvision==0.18.0; }
harmless() { seq -f 'torch<3.%.0f' $(($1 - 1)) && echo torchvision==0.18.0; }
clashing() { seq -f 'torch<2.7.%.0f' "$1"; }
triton() { seq -f 'triton>3.5.%.0f' "$1"; }

recipe() {
    echo 'torch: 2.8'
    if [[ $1 == requirements ]]; then echo "$1: lines.txt"; else echo "$1: [$(paste -s -d , lines.txt)]"; fi
    [[ $1 == packages ]] || echo 'packages: [torchvision]'
}

# Prints the least CPU time of three runs in milliseconds, and the peak memory in MB.
measure() {
    python3 - "$dsrecipe" <<'END'
import os, sys
runs = [os.wait4(os.posix_spawn(sys.argv[1], ["dsrecipe", "solve"], os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]), 0) for _ in range(3)]
assert all(os.waitstatus_to_exitcode(status) in (0, 1) for _, status, _ in runs), "solve gave no answer"
print(round(min(used.ru_utime + used.ru_stime for *_, used in runs) * 1000), runs[0][2].ru_maxrss >> 10)
END
}

echo 'ms and MB at 200, 800 and 2000 lines; ratios of 2000 to 200 (target: at most 10)'
for kind in pins irrelevant harmless clashing triton; do
    for key in requirements packages constraints overrides; do
        times=() sizes=()
        for count in 200 800 2000; do
            "$kind" "$count" >lines.txt
            recipe "$key" >recipe.yaml
            figures=$(measure)
            times+=("${figures% *}") sizes+=("${figures#* }")
        done
        printf '%-11s%-13s%5d %5d %5d ms  x%-5s%4d %4d %4d MB  x%s\n' "$kind" "$key" \
            "${times[@]}" "$(jq -n "${times[2]} / ${times[0]} * 10 | round / 10")" \
            "${sizes[@]}" "$(jq -n "${sizes[2]} / ${sizes[0]} * 10 | round / 10")"
    done
done

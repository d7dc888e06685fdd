#!/bin/bash
# interrupt.sh SCRIPT PREFIX: kills a bootstrap.sh as each of its steps begins, and again further in, and resumes it.
set -euo pipefail
script=$1 prefix=$2 output=$(mktemp)

start() {
    setsid bash "$script" --prefix "$prefix" >"$output" 2>&1 &
    front=$!
}

# wait_until COMMAND...
wait_until() {
    until "$@"; do
        kill -0 "$front" 2>/dev/null || { cat "$output" && exit 1; }
        sleep 0.005
    done
}

stop() {
    local worker
    read -r _ worker <"$prefix/running"
    kill -KILL -- "-$worker" "-$front"
    wait "$front" 2>/dev/null || true
    flock "$prefix/lock" true
    echo "killed in: $(grep '^==>' "$prefix/bootstrap.log" | tail -1)"
}

has_begun() {
    grep -qs "^==> \[$1/" "$output"
}

has_unpacked_many() {
    (($(dpkg-query --show --showformat='${db:Status-Status}\n' | grep -c unpacked) > 20))
}

start
wait_until has_unpacked_many
stop
for number in $(seq "$(grep -c '^    "[$]1" ' "$script")"); do
    for delay in 0 0.3 3 15; do
        (($(wc -l <"$prefix/progress") < number)) || break
        start
        wait_until has_begun "$number"
        for _ in $(seq "$(awk "BEGIN { print $delay * 100 }")"); do
            (($(wc -l <"$prefix/progress") < number)) || break
            sleep 0.01
        done
        stop
    done
done
bash "$script" --prefix "$prefix"

#!/bin/bash
# run.sh SCRIPT: one of the recipe's own commands, in the finished environment.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

share_python_index
mkdir -p "$prefix/work"
cd "$prefix/work"
# shellcheck disable=SC2016
bash -c 'source "$1" && exec bash -e -o pipefail "$2"' - "$prefix/activate" "$steps/$1" </dev/null ||
    die "the recipe's command ended with status $?"

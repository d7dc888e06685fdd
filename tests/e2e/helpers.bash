# shellcheck shell=bash
# shellcheck source=../cli/helpers.bash
source "$BATS_TEST_DIRNAME/../cli/helpers.bash"

export IMAGE=dsrecipe-quickstart QUICKSTART=$ROOT/build/quickstart

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$ROOT/build:$PATH
}

# The engine that `make quickstart` found to work, which its log names.
engine() {
    "$(awk '/^building .* with / { print $4 }' "$QUICKSTART/images/quickstart/build.log")" "$@"
}

# contain VERB ARGUMENT...: run or build, under limits that any machine grants.
contain() {
    engine "$1" --ulimit=nofile="$(ulimit -Hn)":"$(ulimit -Hn)" --ulimit=nproc=4096:4096 "${@:2}"
}

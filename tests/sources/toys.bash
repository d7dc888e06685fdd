# shellcheck shell=bash
# For tests of a project's own files: an index that each test fills, at $HOUSE/simple from $FOLDER.
# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

setup() {
    start_afresh
    use_sources first
    local name
    name=$(basename "$BATS_TEST_FILENAME" .bats)-$BATS_TEST_NUMBER
    export FOLDER=$SERVED/$name HOUSE=http://$ADDRESS/$name
    export UV_DEFAULT_INDEX=http://$ADDRESS/first/simple PIP_CONFIG_FILE=/dev/null
}

toy() {
    /usr/bin/python3 "$ROOT/tests/sources/toys.py" "$@"
}

# publish wheel|sdist NAME VERSION [...]
publish() {
    toy "$1" "$FOLDER" "${@:2}"
    toy index "$FOLDER"
}

# lock_torch LINE...: with no DeepSpeed, which is quicker.
lock_torch() {
    printf '%s\n' 'torch: 2.11.0' 'deepspeed: none' "$@" >recipe.yaml
    relock
}

# lock_lines LINE...: of a requirements.txt.
lock_lines() {
    printf '%s\n' "$@" >requirements.txt
    lock_torch 'requirements: requirements.txt'
}

own_versions() {
    locked_versions python.packages python.local | xargs
}

hash_of() {
    sha256sum <"$1" | cut -c-64
}

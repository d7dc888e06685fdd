#!/bin/bash
# extension.sh SOURCE TOOLS PATTERN KEY GLIBC MARCH [PINNED_FILE SHA256] BUILD_EXTENSION_OPTION...
# The wheel of a package that compiles against torch: found or built, and kept, as wheel.sh does for the ops.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=git.sh
source "$steps/git.sh"

source=$steps/$1 tools=$steps/$2 identity=()
shift 2
while [[ $1 != --* ]]; do
    identity+=("$1") && shift
done
key=$(key_for_this_machine "${identity[@]:1:3}")
wheel=$prefix/built/${identity[0]%%-*}/${identity[0]/@/$key}

build() {
    local work=$cache/extension requirement from subdirectory=''
    prepare_build "$work" "$tools"
    requirement=$(tail -n 1 "$source")
    if [[ $requirement == *" @ git+"* ]]; then
        from=$(check_out "$requirement" "$work/source")
        backdate "$work/source"
    else
        [[ $requirement != *#subdirectory=* ]] || subdirectory=${requirement#*#subdirectory=}
        share_python_index
        # uv has no way to download without building.
        quietly python -m pip download --require-hashes --no-deps --no-binary :all: --no-build-isolation \
            --requirement "$(within_reach "$source")" --dest "$work/download" || die "can't get ${requirement%% *}"
        from=$(echo "$work"/download/*)
    fi
    python "$steps/build_extension.py" "$from" "$work" "$wheel" --key "$key" --subdirectory "${subdirectory%% *}" "$@"
    rm -rf "$work"
}

bash "$steps/wheel.sh" find "${identity[@]}"
[[ -f $wheel ]] || build "$@"
[[ ! $live ]] || bash "$steps/wheel.sh" keep "${identity[@]}"

#!/bin/bash
# sources.sh TOOLS SDISTS REPOSITORIES: packages that have no wheel, built with the locked tools and no others.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=git.sh
source "$steps/git.sh"

install_pins "$steps/$1" --only-binary :all: --target "$scratch/tools"
(
    export PYTHONPATH=$scratch/tools PATH=$scratch/tools/bin:$PATH
    install_pins "$steps/$2" --no-build-isolation
    while read -r requirement; do
        name=${requirement%% *}
        rm -rf "$cache/git"
        folder=$(check_out "$requirement" "$cache/git" </dev/null)
        uv_install --no-build-isolation --no-cache --reinstall-package "$name" "$name @ $folder" </dev/null
    done < <(grep -v '^#' "$steps/$3")
)
compile_bytecode

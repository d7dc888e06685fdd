#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# packages.sh WHEELS [SDISTS]: Python packages.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# Without bytecode, every new container would spend seconds compiling torch's.
install_pins "$1" --compile-bytecode --only-binary :all:
if (($# > 1)); then
    # An isolated build would download build tools that the lock knows nothing of.
    install_pins "$2" --compile-bytecode --no-build-isolation
fi

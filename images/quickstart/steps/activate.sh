#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# activate.sh GPU_ARCHS: the activation file, and the op test as a command.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

share=$VIRTUAL_ENV/share/dsrecipe
install -D --mode 644 --target-directory "$share" "$steps/manifest.json" "$steps/optest.py"
printf '#!/bin/bash\nexec %q %q "$@"\n' "$VIRTUAL_ENV/bin/python" "$share/optest.py" >"$VIRTUAL_ENV/bin/dsrecipe-optest"
chmod 755 "$VIRTUAL_ENV/bin/dsrecipe-optest"

{
    printf 'export VIRTUAL_ENV=%q TORCH_CUDA_ARCH_LIST=%q\n' "$VIRTUAL_ENV" "$1"
    if [[ -d $prefix/cuda ]]; then
        printf 'export CUDA_HOME=%q\n' "$prefix/cuda"
        cat <<'JIT'
# Only the linker reads these two. They let an op that is compiled on first use link and load.
export LIBRARY_PATH="$CUDA_HOME/lib/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}" LD_RUN_PATH="$CUDA_HOME/lib"
export PATH="$CUDA_HOME/bin:$PATH"
JIT
    fi
    echo "export PATH=\"\$VIRTUAL_ENV/bin:\$PATH\""
} >"$prefix/activate"

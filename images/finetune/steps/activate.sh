#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# activate.sh VARIABLE VALUE [MODULE...]: the activation file, and the op test as a command. VARIABLE may be empty.
# shellcheck source=lib.sh disable=SC2016
source "$(dirname "$0")/lib.sh"

share=$VIRTUAL_ENV/share/dsrecipe
install -D --mode 644 --target-directory "$share" "$steps"/{manifest.json,recipe.lock,optest*.py}
if [[ ! $live ]]; then
    touch "$share/is-image"
    site=$(echo "$VIRTUAL_ENV"/lib/python*/site-packages)
    install --mode 644 "$steps/any_user.py" "$site/dsrecipe_any_user.py"
    echo "import dsrecipe_any_user" >"$site/dsrecipe_any_user.pth"
    compile_bytecode
fi
printf '#!/bin/bash\nsource %q\nexec %q %q "$@"\n' "$prefix/activate" "$VIRTUAL_ENV/bin/python" "$share/optest.py" \
    >"$VIRTUAL_ENV/bin/dsrecipe-optest"
chmod 755 "$VIRTUAL_ENV/bin/dsrecipe-optest"

key=$(cat "$steps/manifest.json" "$VIRTUAL_ENV/pyvenv.cfg" | sha256sum | cut -c-16)
{
    if [[ $live ]] && (($# > 2)); then
        grep -v '^#' "$steps/modules.sh"
        printf 'module load %q\n' "${@:3}"
    fi
    printf 'export VIRTUAL_ENV=%q\n' "$VIRTUAL_ENV"
    [[ ! $1 ]] || printf 'export %s=%q\n' "$1" "$2"
    echo "# What is compiled on first use fits this environment alone."
    printf 'export TORCH_EXTENSIONS_DIR=%q\n' "$prefix/extensions/$key"
    printf '[ -w %q ] || TORCH_EXTENSIONS_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/dsrecipe/%s\n' "$prefix" "$key"
    first='$VIRTUAL_ENV/bin'
    if [[ -d $prefix/cuda ]]; then
        first+=':$CUDA_HOME/bin'
        printf 'export CUDA_HOME=%q\n' "$prefix/cuda"
        cat <<'JIT'
# A module or a conda environment may have chosen a compiler that this nvcc refuses.
export CC="$VIRTUAL_ENV/bin/gcc" CXX="$VIRTUAL_ENV/bin/g++"
unset NVCC_PREPEND_FLAGS
# Only the linker reads these two. They let an op that is compiled on first use link and load.
export LD_RUN_PATH="$CUDA_HOME/lib"
case :${LIBRARY_PATH:-}: in
*:"$CUDA_HOME/lib/stubs":*) ;;
*) export LIBRARY_PATH="$CUDA_HOME/lib/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}" ;;
esac
JIT
    elif [[ -e $VIRTUAL_ENV/bin/gcc ]]; then
        echo 'export CC="$VIRTUAL_ENV/bin/gcc"'
    fi
    printf 'case $PATH in\n"%s":*) ;;\n*) export PATH="%s:$PATH" ;;\nesac\n' "$first" "$first"
    [[ ! -f $steps/env.sh ]] || sed 1d "$steps/env.sh"
} >"$prefix/activate"

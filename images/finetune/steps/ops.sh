#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# ops.sh SDIST BUILD_TOOLS [PATTERN KEY GLIBC MARCH] BUILD_OPS_OPTION...: a DeepSpeed wheel with its ops compiled in.
# The four in brackets name it, as for wheel.sh. A wheel with no ops has no key.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

work=$cache/ops
prepare_build "$work" "$steps/$2"
# setup.py would record the commit of any repository that the prefix lies in.
mkdir -p "$work/tools/bin" && ln -s /bin/false "$work/tools/bin/git"

# uv has no way to download without building.
DS_ACCELERATOR=cpu python -m pip download --quiet --require-hashes --no-deps --no-binary :all: \
    --no-build-isolation --requirement "$steps/$1" --dest "$work"
unpack "$work/source" <"$(echo "$work"/deepspeed-*.tar.gz)"

key='' name=''
if [[ $3 != --* ]]; then
    key=$(key_for_this_machine "$4" "$5" "$6") name=${3/@/$key}
    shift 4
fi
python "$steps/build_ops.py" "$work"/source/deepspeed-* "$work/wheel" ${key:+--key "$key"} "${@:3}"

# It gets its place only when it is whole.
rm -rf "$prefix/wheels" "$prefix/wheels.part"
[[ ! $name ]] || mv "$work"/wheel/*.whl "$work/wheel/$name"
mv "$work/wheel" "$prefix/wheels.part"
mv "$prefix/wheels.part" "$prefix/wheels"
rm -rf "$work"

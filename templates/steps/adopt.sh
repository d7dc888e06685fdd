#!/bin/bash
# adopt.sh PYTHON TORCH CUDA: looks for an interpreter that has the lock's torch already.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

rm -f "$prefix/adopted"
describe='import sys, torch; print("%d.%d" % sys.version_info[:2], torch.__version__.partition("+")[0], torch.version.cuda)'
mapfile -t pythons < <(type -aP "python$1" python3 python)
for python in "${pythons[@]}" /opt/conda/bin/python /opt/venv/bin/python /venv/main/bin/python; do
    if [[ $python == "$prefix"/* ]] || ! found=$(cd / && "$python" -c "$describe" 2>/dev/null); then
        continue
    fi
    if [[ $found == "$*" ]]; then
        echo "adopting the torch of $python"
        echo "$python" >"$prefix/adopted"
        exit
    fi
    read -r version torch cuda <<<"$found"
    echo "$python is Python $version with torch $torch for CUDA $cuda"
done
echo "none is Python $1 with torch $2 for CUDA $3, so the lock's will be installed"

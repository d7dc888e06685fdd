#!/bin/bash
# copy.sh FILES: the recipe's own files.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

python "$steps/copy_files.py" "$steps/$1" "$prefix/work"

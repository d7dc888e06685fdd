#!/bin/sh
# Prints the C source of embedded_files (see embedded.h) for the files that are named.
set -eu
echo '#include "base/embedded.h"'
echo 'const EmbeddedFile embedded_files[] = {'
for path; do
    echo "{\"$path\", \"\""
    od -An -v -to1 "$path" | sed 's/ /\\/g; s/.*/"&"/'
    echo '},'
done
echo '{0}};'

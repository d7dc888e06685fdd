#!/bin/bash
# caps.sh DSRECIPE: how long a recipe past each cap takes to be refused, over an ordinary solve.
set -euo pipefail
dsrecipe=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo 'gpus: a100' >ordinary
head -c 17M /dev/zero | tr '\0' '#' >size
head -c 1M /dev/zero | tr '\0' '[' >nesting
{ echo 'x-0: &a0 [x, x]' && for n in {1..60}; do echo "x-$n: &a$n [*a$((n - 1)), *a$((n - 1))]"; done; } >aliases
seq -f 'x-%.0f: a' 1000000 >keys
echo "packages: [$(seq -f 'p%.0f' -s , 1000000)]" >items
echo "matrix: {gpus_per_node: [$(seq -s , 99)], packages: [$(seq -f 'p%g' -s , 2000)]}" >cells

hyperfine --shell none --ignore-failure --runs 5 --export-json times.json \
    --parameter-list recipe ordinary,size,nesting,aliases,keys,items,cells "$dsrecipe solve -f {recipe}" >/dev/null 2>&1
jq -r '.results[0].median as $ordinary | .results[1:][]
    | "\(.parameters.recipe): status \(.exit_codes[0]) in \(.median * 1000 | round) ms, \(.median / $ordinary * 10 | round / 10) times a solve"' times.json

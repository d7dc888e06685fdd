#!/usr/bin/env bats
# A whole bootstrap.sh, run again and again, with the real installer and uv on toy packages.
# The distro's packages, the compiling and the op test are stand-ins, which note their turns in ./ran.
# shellcheck disable=SC2016
load helpers

# rendered LINE...: ./bootstrap.sh, for a recipe with those lines.
rendered() {
    printf '%s\n' 'distro: debian-12' 'base: bootstrap' 'accelerator: cpu' 'torch: 2.11.0' 'deepspeed: 0.19.9' "$@" >recipe.yaml
    dsrecipe lock
    dsrecipe render --target script -o out
    {
        head -n -2 out/bootstrap.sh | sed -E "s,/usr/bin/python3\.11,/usr/bin/python3,; s,/usr/bin/g(cc|\+\+)-12,/bin/true,
            s/^(WHEEL=.*@).*/\1-py3-none-any.whl/"
        echo "cp -r '$PWD'/toy/* \"\$folder\"/runtime; echo report_as= >>\"\$folder\"/plan.sh"
        tail -n 2 out/bootstrap.sh
    } >bootstrap.sh
}

setup() {
    start_afresh
    use_archives "$FIRST"
    pose_as_debian_12
    export HOME=$PWD/home DSRECIPE_PYTORCH_MIRROR=file://$FIRST/whl RAN=$PWD/ran
    mkdir -p home toy/{system,builder,optest}
    echo 'echo "system-$2" >>"$RAN"' >toy/system/packages.sh
    : >toy/optest/__main__.py
    stand_in sudo ''
    cat >toy/builder/__main__.py <<'PYTHON'
import os, sys, zipfile
key, output = (sys.argv[sys.argv.index(flag) + 1] for flag in ("--key", "--output"))
print("compile", file=open(os.environ["RAN"], "a"))
info = "deepspeed-0.19.9.dist-info"
files = {f"deepspeed/ops/key-{key}.txt": "", "deepspeed/op.so": "code", f"{info}/WHEEL": "Wheel-Version: 1.0\n",
         f"{info}/METADATA": "Metadata-Version: 2.1\nName: deepspeed\nVersion: 0.19.9\n", f"{info}/RECORD": ""}
files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in files)
os.mkdir(output)
with zipfile.ZipFile(f"{output}/deepspeed.whl", "w") as wheel:
    for name, text in files.items():
        wheel.writestr(name, text)
PYTHON
}

# bootstrap OPTION...: sets `ran`, less the look at the distro's packages that a user who is not root adds.
bootstrap() {
    : >ran
    run "-${STATUS:-0}" bash bootstrap.sh --prefix p "$@"
    ran=$(uniq ran | xargs)
    SITE=$(echo p/env/lib/python3*/site-packages)
}

@test "what was removed or damaged is put back, and nothing else is touched" {
    rendered 'packages: [datasets]'
    bootstrap
    [[ $ran == *compile ]]
    ls -d "$SITE"/fsspec-1.0.dist-info
    touch "$SITE/mine.py"
    bootstrap
    [[ $ran != *compile && $output != *" + "* ]]
    rm -r "$SITE"/{tqdm,datasets}-1.0.dist-info "$SITE/deepspeed/op.so" p/env/bin/{dsrecipe-optest,gcc,g++} p/activate
    : >"$SITE/numpy-1.0.dist-info/METADATA" && rm "$SITE/numpy-1.0.dist-info/RECORD"
    bootstrap
    [ "$(sed -n 's/^ [+~] \([a-z]*\).*/\1/p' <<<"$output" | sort | xargs)" = "datasets deepspeed numpy tqdm" ]
    [[ $ran != *compile ]]
    ls "$SITE"/{mine.py,deepspeed/op.so} p/env/bin/{dsrecipe-optest,gcc,g++} p/activate
    rendered
    bootstrap
    says "fsspec==2.0"
    [[ $output != *"made anew"* ]]
    rm -r p/env/share/dsrecipe/receipts
    bootstrap
    says "made anew"
    [[ $ran != *compile && ! -e $SITE/mine.py ]]
}

@test "the next machine takes the kept wheel, and gets the C++ compiler only once other ops are wanted" {
    rendered
    bootstrap --wheels volume
    rm -r p
    DSRECIPE_WHEELS=volume bootstrap
    [[ $ran == *system-runtime && ! -e p/env/bin/g++ ]]
    cmp p/wheels/*.whl volume/*.whl
    rendered 'cpu: x86-64-v3'
    bootstrap --wheels volume
    [[ $ran == *"system-runtime system-compiler compile" && -e p/env/bin/g++ ]]
}

@test "the next container gets the files and the commands' work that it lacks, and edits stay" {
    echo ours | tee train.py >config
    # What a command does not name may be the user's doing.
    echo 'touch ~/notes' >unnamed.sh
    echo distro >home/.profile
    local own=("copy: {train.py: train.py, unnamed.sh: unnamed.sh, config: $PWD/etc/config}" 'env: {A: b}'
        'run: ["echo again >>log; touch ~/made; test ! -e broken", "mkdir once; bash unnamed.sh", "sed -i s/ours/set/ train.py", "echo ours >>~/.profile", "mkdir ~/runs"]')
    rendered "${own[@]}"
    bootstrap
    bootstrap
    [ "$(cat p/work/train.py p/work/log | xargs)" = "set again" ]
    rm -r etc home/{made,notes,runs} p/work/train.py
    echo pod >home/.profile
    touch p/work/broken
    STATUS=1 bootstrap
    says "runs again, as this machine lacks what it did to $HOME/made"
    rm p/work/broken
    bootstrap
    [ -d home/runs ]
    [ "$(cat etc/config p/work/train.py p/work/log home/.profile | xargs)" = "ours set again again again pod ours" ]
    echo 'export MINE=1' >>p/activate
    echo mine >p/work/train.py
    chmod 600 p/work/train.py
    bootstrap
    [ "$(cat p/work/train.py p/work/log | xargs)" = "mine again again again" ]
    [ "$(stat --format %a p/work/train.py)" = 600 ]
    grep -q MINE p/activate
    echo newer >train.py
    rendered "${own[@]}"
    STATUS=1 bootstrap
    says "edited on this machine"
    [ "$(cat p/work/train.py)" = mine ]
}

@test "an edit that is made while a command runs is the user's, and a command keeps the machine's TMPDIR" {
    echo ours >train.py
    local own=('copy: train.py' 'run: ["echo $TMPDIR >tmpdir; echo mine >>tr*.py"]')
    rendered "${own[@]}"
    bootstrap
    [ "$(cat p/work/tmpdir)" = "$TMPDIR" ]
    echo newer >train.py
    rendered "${own[@]}"
    STATUS=1 bootstrap
    grep -q mine p/work/train.py
}

@test "copies that start at once on a new prefix all succeed, and one of them compiles" {
    local copies=() copy
    rendered
    for copy in 1 2 3 4; do
        bash bootstrap.sh --prefix p >"out$copy" 2>&1 3>&- &
        copies+=($!)
    done
    for copy in "${copies[@]}"; do wait "$copy"; done
    [ "$(grep -cx compile ran)" = 1 ]
    [ "$(cat out? | grep -c ^Ready)" = 4 ]
    [ "$(grep -c ^Ready p/bootstrap.log)" = 4 ]
}

#!/usr/bin/env bats
# The ops wheel: its key, and how bootstrap.sh finds, refuses and keeps one. Toy steps stand in for the compiler.
# shellcheck disable=SC2016,SC2154
load helpers

# toy_script [SETTING...]: the real runner and wheel.sh, around steps that note their name in ./ran.
toy_script() {
    dsrecipe render --target script -o .
    sed -i '$d' bootstrap.sh
    cat >>bootstrap.sh <<SCRIPT
eval "real_\$(declare -f describe_lock)"
describe_lock() {
    real_describe_lock
    arch=$(uname -m) distro= glibc=2 cpu_flags=() has_deepspeed= wheel[2]=any $*
    cp $PWD/toy/* "\$steps"
}
each_step() {
    "\$1" key1 1 Toolkit wheel.sh unless toy.sh toolkit
    "\$1" "key2\${wheel[1]}" 1 Ops wheel.sh unless ops.sh "\${wheel[@]}"
    "\$1" "key3\${wheel[1]}" 1 Install deepspeed.sh install
}
main "\$@"
SCRIPT
    mkdir -p toy
    echo "[[ \$1 == --list ]] || echo \"packages\${DSRECIPE_NO_COMPILER:+-only}\" >>$PWD/ran" >toy/system.sh
    cat >toy/toy.sh <<TOY
echo "\$1" >>$PWD/ran
install -D /bin/true "\$DSRECIPE_PREFIX/env/bin/dsrecipe-optest"
TOY
    cp toy/toy.sh toy/deepspeed.sh
    cat >toy/ops.sh <<TOY
source "\$(dirname "\$0")/lib.sh"
echo compile >>$PWD/ran
key=\$(key_for_this_machine "\${@:2}")
printf 'deepspeed/ops/key-%s.txt %s PK\5\6%18s' "\$key" "\$RANDOM\$RANDOM" '' >"\$prefix/wheels/\${1/@/\$key}"
TOY
}

# on_new_machine OPTION...: sets `ran` to the steps that did run.
on_new_machine() {
    rm -rf p ran
    run -0 bash bootstrap.sh --prefix p "$@"
    ran=$(xargs <ran)
}

pin() {
    sed -i "/^end:/i wheel: {name: ${1##*/}, sha256: $(sha256sum <"$1" | cut -c-64)}" recipe.lock
}

COMPILED="packages toolkit compile install" TAKEN="packages-only install"

setup() {
    start_afresh
    dsrecipe init quickstart
    toy_script
}

@test "the script keeps what it builds, and the next machine needs no compiler or toolkit" {
    on_new_machine --wheels volume
    [ "$ran" = "$COMPILED" ]
    (cd volume && sha256sum --check ./*.sha256)
    DSRECIPE_WHEELS=volume on_new_machine
    [ "$ran" = "$TAKEN" ]
    cmp p/wheels/*.whl volume/*.whl
    run -0 bash bootstrap.sh --prefix p
    [ "$(xargs <ran)" = "$TAKEN packages-only" ]
}

@test "a toolchain that was passed over is installed once other ops are wanted" {
    on_new_machine --wheels volume
    on_new_machine --wheels volume
    toy_script 'wheel[1]=other'
    rm ran
    bash bootstrap.sh --prefix p --wheels volume
    [ "$(xargs <ran)" = "$COMPILED" ]
    [ "$(find volume -name '*.whl' | wc -l)" = 2 ]
}

@test "a damaged, unvouched or foreign wheel is refused, rebuilt and replaced" {
    on_new_machine --wheels volume
    wheel=$(echo volume/*.whl)
    echo x >>"$wheel"
    on_new_machine --wheels volume
    says "refused: it does not match the SHA-256 beside it"
    [ "$ran" = "$COMPILED" ]
    rm "$wheel.sha256"
    on_new_machine --wheels volume
    says "neither the lock nor a file beside it"
    truncate --size -1 "$wheel"
    sha256sum "$wheel" >"$wheel.sha256"
    on_new_machine --wheels volume
    says "it is cut short"
    sed -i 's/key-./key-x/' "$wheel"
    sha256sum "$wheel" >"$wheel.sha256"
    on_new_machine --wheels volume
    says "built for another stack"
    [ "$ran" = "$COMPILED" ]
    on_new_machine --wheels volume
    [ "$ran" = "$TAKEN" ]
}

@test "the lock's hash outranks the one beside the wheel, and --strict takes no other build" {
    on_new_machine --wheels volume
    wheel=$(echo volume/*.whl)
    pin "$wheel"
    toy_script
    rm "$wheel.sha256"
    on_new_machine --wheels volume --strict
    says "it matches the SHA-256 in the lock"
    echo x >>"$wheel"
    sha256sum "$wheel" >"$wheel.sha256"
    on_new_machine --wheels volume
    says "refused: it does not match the SHA-256 in the lock"
    [ "$ran" = "$COMPILED" ]
    on_new_machine --wheels volume
    says "from $PWD/volume/unpinned"
    on_new_machine --wheels volume --strict
    [ "$ran" = "$COMPILED" ]
}

@test "a pin replaces the wheel that a prefix has, wherever among the places it is" {
    on_new_machine --wheels pinned
    on_new_machine --wheels volume
    on_new_machine --wheels volume
    pin pinned/*.whl
    toy_script
    mkdir other && mv volume other/unpinned
    rm ran
    bash bootstrap.sh --prefix p --wheels other --wheels pinned
    [ "$(xargs <ran)" = "$TAKEN" ]
    cmp p/wheels/*.whl pinned/*.whl
    rm other/*.whl
    on_new_machine --wheels other
    rm ran
    bash bootstrap.sh --prefix p --wheels other --strict
    [ "$(xargs <ran)" = "$COMPILED" ]
}

@test "a URL serves too, its secrets are not shown, and one that is down is passed over" {
    on_new_machine --wheels bucket
    serve_folder
    on_new_machine --wheels "http://$address/nothing" --wheels "http://me:hunter2@$address/bucket/?sig=hunter2" --wheels volume
    [ "$ran" = "$TAKEN" ]
    says "http://$address/nothing did not give"
    grep -q 'GET /bucket/deepspeed-.*whl?sig=hunter2' server.log
    run -1 grep -r hunter2 p
    cmp bucket/*.whl volume/*.whl
}

@test "a folder that can't be written costs only a note" {
    touch file
    on_new_machine --wheels file/volume
    says "file/volume has no deepspeed-"
    says "is not kept there"
}

@test "places that can't serve are refused before anything is done" {
    touch file
    for place in '' file p p/wheels; do
        run -2 bash bootstrap.sh --prefix p --wheels "$place"
    done
    MAX_JOBS=many run -2 bash bootstrap.sh --prefix p
    [ ! -e p ]
    for place in file nowhere htp://127.0.0.1/x; do
        run -2 dsrecipe build --wheels "$place"
        says "--wheels: "
    done
    run -2 dsrecipe build --wheel --wheels file
    says "--wheels: "
}

@test "a wheel for this very CPU, or from another glibc, has a key of its own" {
    on_new_machine --wheels volume
    for setting in 'wheel[3]=native' 'wheel[2]=1.0'; do
        toy_script "$setting"
        on_new_machine --wheels volume
        [ "$ran" = "$COMPILED" ]
    done
    [ "$(find volume -name '*.whl' | wc -l)" = 3 ]
}

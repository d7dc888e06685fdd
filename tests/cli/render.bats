#!/usr/bin/env bats
load helpers

@test "images/ is what the presets render to" {
    cd "$ROOT"
    for recipe in recipes/*.yaml; do
        dsrecipe render --check -f "$recipe"
    done
}

@test "--check names what is missing, changed or left over, and writes nothing" {
    dsrecipe init quickstart
    run -1 dsrecipe render --check
    [ ! -e images ]
    dsrecipe render -o out
    echo x >>out/Dockerfile
    rm out/bootstrap.sh
    cp out/steps/stack.txt out/steps/old.txt
    echo mine >out/steps/mine.txt
    run -1 dsrecipe render --check -o out
    says "out/Dockerfile differs"
    says "out/bootstrap.sh is missing"
    says "out/steps/old.txt is left over"
    dsrecipe render -o out
    dsrecipe render --check -o out
    [ -f out/steps/mine.txt ]
}

@test "the user's own files are never overwritten" {
    dsrecipe init quickstart
    echo mine | tee Dockerfile >.gitignore
    run -2 dsrecipe render -o .
    [ ! -e steps ]
    rm Dockerfile
    dsrecipe render -o .
    [ "$(cat .gitignore)" = mine ]
}

@test "the script target is one file, holding the very steps that the Dockerfile runs" {
    dsrecipe init quickstart
    dsrecipe render --target script -o script
    [ "$(ls -A script)" = bootstrap.sh ]
    mkdir -p unpacked/steps
    prefix=unpacked bash <(sed '$s/.*/unpack_steps/' script/bootstrap.sh)
    diff -r --exclude=base.txt unpacked/steps "$ROOT/images/quickstart/steps"
    run -2 dsrecipe render --target dokcer
}

@test "the script changes nothing on another kind of machine" {
    stand_in uname 'echo riscv64'
    run -1 bash "$ROOT/images/quickstart/bootstrap.sh" --prefix here
    says "this script is for debian-12 on x86_64"
    [ ! -e here ]
}

@test "the op builder's own tests pass" {
    PYTHONPATH=$ROOT/templates/steps /usr/bin/python3 -B -m unittest discover -s "$ROOT/tests/python"
}

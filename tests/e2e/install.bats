#!/usr/bin/env bats
# Each way to get dsrecipe, word for word as docs/install.md has it, in a container with nothing but Debian's base.
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$ROOT/build/dsrecipe" init quickstart
    "$ROOT/build/dsrecipe" lock
    "$ROOT/build/dsrecipe" render
    bash images/quickstart/base.sh
    podman import images/quickstart/base.tar localhost/dsrecipe-clean
    make --silent -C "$ROOT" dist deb
}

teardown_file() {
    podman rmi --ignore dsrecipe-clean dsrecipe-itself
}

# start OPTION... IMAGE ARGUMENT...: with this machine's way to the network.
start() {
    local trust=()
    [[ ! ${SSL_CERT_FILE:-} ]] || trust=(--volume "$SSL_CERT_FILE:/ca.pem:ro" --env SSL_CERT_FILE=/ca.pem --env PIP_CERT=/ca.pem)
    podman run --rm "${LIMITS[@]}" --network=host "${trust[@]}" --env PIP_INDEX_URL --env UV_DEFAULT_INDEX \
        --env 'DSRECIPE_*' --volume "$PWD:/work" --workdir /work "$@"
}

# follow HEADING: the commands of that section, by someone who says yes and is root already. Then the everyday line.
follow() {
    {
        echo 'sudo() { "$@"; }; echo "APT::Get::Assume-Yes true;" >/etc/apt/apt.conf.d/yes'
        sed -n "/^## $1/,/^## /s/^    //p" "$ROOT/docs/install.md"
        echo 'mkdir /work/new && cd /work/new && dsrecipe lock && dsrecipe render'
    } >steps.sh
    start --env DEBIAN_FRONTEND=noninteractive "${@:2}" dsrecipe-clean bash -e /work/steps.sh
    "$ROOT/build/dsrecipe" render -f new/recipe.yaml -o new/images/default --check
}

@test "from the package" {
    mkdir build && cp "$ROOT"/build/dsrecipe_*.deb build
    follow 'From the package'
}

@test "from the source archive" {
    tar --extract --file "$ROOT"/build/dsrecipe-*.tar.gz --strip-components 1
    follow 'From source'
}

@test "from its own image" {
    podman build "${LIMITS[@]}" --network=host --build-arg BASE=localhost/dsrecipe-clean --build-arg PIP_INDEX_URL \
        ${SSL_CERT_FILE:+--secret "id=ca,src=$SSL_CERT_FILE"} --file "$ROOT/images/dsrecipe/Dockerfile" --tag dsrecipe-itself "$ROOT"
    start dsrecipe-itself lock
    start dsrecipe-itself render
    "$ROOT/build/dsrecipe" render --check
}

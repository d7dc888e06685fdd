# shellcheck shell=bash
# The signed stand-ins and a registry, on loopback.
# shellcheck source=registry.bash
source "$(dirname "${BASH_SOURCE[0]}")/registry.bash"

fingerprint() {
    gpg --with-colons --list-keys "$1" | awk -F: '$1 == "fpr" { print $10; exit }'
}

# A catalog that trusts the stand-ins' keys.
write_overlay() {
    mkdir "$OVERLAY"
    cat >"$OVERLAY/distros.yaml" <<YAML
ubuntu-24.04:
  like: ubuntu-24.04
  signed_by: $DISTRO_KEY
  nvidia: {folder: ubuntu2404, key: 3bf863cc.pub, signed_by: $NVIDIA_KEY}
rocky-9:
  like: rocky-9
  signed_by: $DISTRO_KEY
  nvidia: {folder: rhel9, key: D42D0685.pub, signed_by: $NVIDIA_KEY}
YAML
}

start_stand_ins() {
    local here key
    here=$(dirname "${BASH_SOURCE[0]}")
    export GNUPGHOME=$BATS_SUITE_TMPDIR/gpg SERVED=$BATS_SUITE_TMPDIR/served OVERLAY=$BATS_SUITE_TMPDIR/overlay
    mkdir -m 700 "$GNUPGHOME"
    for key in distro nvidia; do
        gpg --batch --quiet --passphrase '' --quick-generate-key "$key" rsa2048 sign 3>&-
    done
    gpg --export >"$BATS_SUITE_TMPDIR/key.gpg"
    DISTRO_KEY=$(fingerprint distro) NVIDIA_KEY=$(fingerprint nvidia)
    write_overlay
    /usr/bin/python3 "$here/../cli/archives.py" "$SERVED/first"
    /usr/bin/python3 "$here/repositories.py" "$SERVED/first"
    cp -r "$SERVED/first" "$SERVED/later"
    /usr/bin/python3 "$here/repositories.py" "$SERVED/later" --later
    gpgconf --kill gpg-agent

    (cd "$SERVED" && exec /usr/bin/python3 "$here/serve.py" >"$BATS_SUITE_TMPDIR/port" 2>"$SERVED/log" 3>&-) &
    SERVER=$!
    until [[ -s $BATS_SUITE_TMPDIR/port ]]; do
        kill -0 "$SERVER"
        sleep 0.05
    done
    start_registry "$BATS_SUITE_TMPDIR/registry"
    ADDRESS=127.0.0.1:$(<"$BATS_SUITE_TMPDIR/port")
    export ADDRESS DISTRO_KEY NVIDIA_KEY no_proxy=${no_proxy:+$no_proxy,}127.0.0.1
}

stop_stand_ins() {
    kill "$SERVER" "$REGISTRY_PROCESS"
}

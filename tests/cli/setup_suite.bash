# shellcheck shell=bash

setup_suite() {
    export GNUPGHOME=$BATS_SUITE_TMPDIR/gpg FIRST=$BATS_SUITE_TMPDIR/first LATER=$BATS_SUITE_TMPDIR/later
    local publish=(/usr/bin/python3 "$(dirname "${BASH_SOURCE[0]}")/archives.py")
    mkdir -m 700 "$GNUPGHOME"
    gpg --batch --quiet --passphrase '' --quick-generate-key 'Test archive' ed25519 sign 3>&-
    gpg --export >"$BATS_SUITE_TMPDIR/key.gpg"
    "${publish[@]}" "$FIRST"
    cp -r "$FIRST" "$LATER"
    "${publish[@]}" "$LATER" --later
    gpgconf --kill gpg-agent
}

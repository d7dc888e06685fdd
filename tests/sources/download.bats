#!/usr/bin/env bats
# The installer's own downloads, from a server that breaks off.
load helpers

FILE=first/ubuntu/git_1.0-1_amd64.deb

# download URL [SHA256]: into ./got/file
download() {
    VIRTUAL_ENV=$PWD/env DSRECIPE_INPUTS=$PWD PYTHONPATH=$ROOT/templates/runtime /usr/bin/python3 -B -c '
import pathlib, sys
from install.download import Failure, download
try:
    download(sys.argv[1], sys.argv[2], pathlib.Path("got/file"))
except Failure as failure:
    sys.exit(str(failure))' "$1" "${2:-$(sha256sum <"$SERVED/$FILE" | cut -c-64)}"
}

statuses() {
    new_requests | awk '/"GET / { print $(NF - 1) }' | xargs
}

got_it() {
    cmp got/file "$SERVED/$FILE"
    [ "$(ls got)" = file ]
}

@test "a download that breaks off goes on from where it was, and is not made twice" {
    note_requests
    download "http://$ADDRESS/flaky-once/$FILE"
    got_it
    download "http://$ADDRESS/flaky-once/$FILE"
    [ "$(statuses)" = "200 206" ]
}

@test "what a killed run left is resumed, or replaced where the server can't resume" {
    local url=http://$ADDRESS/flaky-killed/$FILE
    download "$url"
    for case in "$url 206" "http://$ADDRESS/$FILE 200"; do
        rm got/file
        head --bytes 100 "$SERVED/$FILE" >got/file.part
        note_requests
        download "${case% *}"
        got_it
        [ "$(statuses)" = "${case#* }" ]
    done
}

@test "a file with another hash is refused and leaves nothing, though it came in two parts" {
    for start in "$ADDRESS" "$ADDRESS/flaky-wrong"; do
        run -1 download "http://$start/$FILE" "$(sha256sum </dev/null | cut -c-64)"
        [ "$output" = "file does not match its SHA-256 in the lock" ]
        [ -z "$(ls got)" ]
    done
    echo damaged >got/file
    download "http://$ADDRESS/$FILE"
    got_it
}

@test "a password in the address is sent and never shown, and a refusal is not tried again" {
    note_requests
    run -1 download "http://stranger:hunter2@$ADDRESS/private/$FILE"
    says "can't download file: HTTP Error 401"
    [[ $output != *hunter2* ]]
    download "http://me:hunter2@$ADDRESS/private/$FILE"
    [ "$(statuses)" = "401 200" ]
}

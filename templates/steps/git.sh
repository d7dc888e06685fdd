# shellcheck shell=bash disable=SC2154
# Sources in git repositories.

# check_out "NAME @ git+URL@COMMIT[#subdirectory=FOLDER]" INTO: prints the package's folder.
check_out() {
    local address=${1#* @ git+} subdirectory=''
    [[ $address != *#* ]] || subdirectory=${address#*#subdirectory=}
    address=${address%%#*}
    local url=${address%@*} commit=${address##*@} history=(--filter=blob:none)
    command -v git >/dev/null || die "${1%% *} comes from git, and this machine has no git"
    if [[ $artifacts ]]; then
        url=$artifacts/git/$commit.bundle history=()
    elif [[ $url == https:* && ! $live ]]; then
        ensure_certificates
    fi
    export GIT_TERMINAL_PROMPT=0 ${SSL_CERT_FILE:+"GIT_SSL_CAINFO=$SSL_CERT_FILE"}
    [[ $live ]] || export HOME=$scratch # where the build's .netrc is
    # With its history, as many packages take their version from a tag. A pull request's commits are on no branch.
    {
        quietly git clone --no-checkout "${history[@]}" -- "$url" "$2" &&
            { git -C "$2" cat-file -e "$commit" 2>/dev/null || quietly git -C "$2" fetch origin "$commit"; } &&
            quietly git -C "$2" checkout --detach "$commit" &&
            quietly git -C "$2" submodule update --init --recursive
    } >&2 || die "can't get the commit $commit of ${1%% *}"
    echo "$2/$subdirectory"
}

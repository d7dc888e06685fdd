#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# conda.sh create|install RELEASES INSTALLER PINS [CUDA]: conda-forge's packages, at their locked hashes.
# It uses the client that is here, or else fetches INSTALLER from micromamba's RELEASES.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

if [[ -s $prefix/adopted ]]; then
    echo "not needed: the adopted torch has its own Python"
    exit
fi

# Debian's and Ubuntu's images come without any. These serve this step alone.
borrow_certificates() {
    local apt=(apt-get -qq -o Dir::State::Lists="$scratch" -o Dir::Cache="$scratch" -o APT::Sandbox::User=root)
    (cd "$scratch" && "${apt[@]}" update && "${apt[@]}" download ca-certificates) || die "this machine has no CA certificates"
    dpkg-deb --extract "$scratch"/ca-certificates_*.deb "$scratch/borrowed"
    export SSL_CERT_FILE=$scratch/ca.pem
    cat "$scratch"/borrowed/usr/share/ca-certificates/*/*.crt >"$SSL_CERT_FILE"
}
[[ ${SSL_CERT_FILE:-} || $(known_certificates) ]] || borrow_certificates
[[ ! ${SSL_CERT_FILE:-} ]] || export CONDA_SSL_VERIFY=$SSL_CERT_FILE MAMBA_SSL_VERIFY=$SSL_CERT_FILE
if [[ ${DSRECIPE_CONDARC:-} ]]; then
    export CONDARC=$scratch/.condarc
    echo "$DSRECIPE_CONDARC" >"$CONDARC"
fi

client=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
if [[ ! -x $client ]]; then
    read -r hash file < <(grep -v '^#' "$steps/$3")
    client=$cache/micromamba
    download "${DSRECIPE_MICROMAMBA_MIRROR:-$2}/$file" "$hash" "$client"
    chmod 755 "$client"
fi

mapfile -t specs < <(awk '!/^#/ { print $2 }' "$steps/$4")
export CONDA_PKGS_DIRS=$cache/conda MAMBA_ROOT_PREFIX=$scratch/mamba
# The clients list each environment in the user's home. This one has the user's settings, and nothing else.
mkdir -p "$scratch/home/.conda"
for settings in .condarc .mambarc .netrc .config .conda/.condarc .conda/condarc; do
    [[ ! -e ~/$settings ]] || ln -s ~/"$settings" "$scratch/home/$settings"
done
# A login node has no GPU. The lock has settled what fits the compute nodes.
export CONDA_OVERRIDE_CUDA=${5:-}
unset CONDA_SUBDIR
conda() {
    HOME=$scratch/home quietly "$client" "$@" --yes --no-deps --override-channels --channel conda-forge "${specs[@]}"
}

# A package that a kill left half unpacked would be taken for whole.
[[ ! ${DSRECIPE_RESUMED:-} ]] || rm -rf "$cache"/conda
echo "downloading ${#specs[@]} packages with ${client##*/}"
conda create --prefix "$scratch/unused" --download-only || die "conda-forge did not give these packages"
# Newer clients keep a folder for each channel.
shopt -s globstar nullglob
declare -A downloaded=()
for file in "$cache"/conda/**/*.{conda,tar.bz2}; do
    downloaded[${file##*/}]=$file
done
while read -r hash _ file; do
    [[ ${downloaded[$file]:-} ]] || die "${client##*/} did not download $file"
    has_hash "${downloaded[$file]}" "$hash" || { rm -rf "$cache/conda" && die "$file does not match its SHA-256 in the lock"; }
done < <(grep -v '^#' "$steps/$4")

[[ $1 == install ]] || rm -rf "$prefix/conda"
conda "$1" --prefix "$prefix/conda" --offline || die "${client##*/} could not install the packages"
# Python would link extensions with this old ld, and not with the compiler's own.
rm -f "$prefix/conda/compiler_compat/ld"

#!/bin/bash
# stand_in_driver.sh FOLDER KEY: a signed stand-in for NVIDIA's repository for Debian.
# Its driver is a real kernel module, built by dkms, that does nothing. Its nvidia-smi answers once that is loaded.
set -euo pipefail
mkdir -p "$1" && cd "$1"
version=580.1.1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# put PACKAGE PATH: standard input, as that file of the package.
put() {
    install -D /dev/stdin "$work/$1/$2"
}

# pack PACKAGE [DEPENDS]
pack() {
    printf '%s\n' "Package: $1" "Version: $version" 'Architecture: all' 'Maintainer: tests' 'Description: stand-in' \
        ${2:+"Depends: $2"} | put "$1" DEBIAN/control
    dpkg-deb --build --root-owner-group "$work/$1" . >/dev/null
}

module=nvidia-kernel-open-dkms source=usr/src/nvidia-$version
put $module "$source/nvidia.c" <<C
#include <linux/module.h>
MODULE_LICENSE("GPL");
MODULE_VERSION("$version");
C
put $module "$source/Kbuild" <<<'obj-m := nvidia.o'
printf '%s\n' PACKAGE_NAME=nvidia "PACKAGE_VERSION=$version" 'BUILT_MODULE_NAME[0]=nvidia' \
    'DEST_MODULE_LOCATION[0]=/updates' AUTOINSTALL=yes | put $module "$source/dkms.conf"
put $module etc/modules-load.d/nvidia.conf <<<nvidia
printf '#!/bin/sh\ndkms install nvidia/%s\n' "$version" | put $module DEBIAN/postinst
pack $module dkms

put nvidia-driver-cuda usr/bin/nvidia-smi <<'SMI'
#!/bin/sh
[ -d /sys/module/nvidia ] || { echo "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."; exit 9; }
echo "Stand-in H100, $(cat /sys/module/nvidia/version), 9.0"
SMI
pack nvidia-driver-cuda
pack nvidia-driver-pinning-580
printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n' |
    put nvidia-fabricmanager lib/systemd/system/nvidia-fabricmanager.service
pack nvidia-fabricmanager

dpkg-scanpackages . >Packages 2>/dev/null
printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" "$(stat -c %s Packages)" |
    gpg --batch --local-user "$2" --clearsign >InRelease
gpg --armor --export "$2" >3bf863cc.pub

# shellcheck shell=bash disable=SC1090
# `module` is a function, which a batch job or a remote command may not have inherited.
for init in "${MODULESHOME:-/usr/share/lmod/lmod}/init/bash" /etc/profile.d/lmod.sh /etc/profile.d/modules.sh; do
    command -v module >/dev/null || [ ! -f "$init" ] || . "$init"
done
unset init

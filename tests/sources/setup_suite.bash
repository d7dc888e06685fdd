# shellcheck shell=bash
# shellcheck source=stand_ins.bash
source "$(dirname "${BASH_SOURCE[0]}")/stand_ins.bash"

setup_suite() {
    start_stand_ins
}

teardown_suite() {
    stop_stand_ins
}

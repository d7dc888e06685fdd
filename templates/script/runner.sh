# shellcheck shell=bash disable=SC2154
# The course of bootstrap.sh: options, checks, then the steps in a worker that outlives the terminal.

# shellcheck source=preflight.sh
source "$steps/preflight.sh"
# shellcheck source=hooks.sh
source "$steps/hooks.sh"
# shellcheck source=reboot.sh
[[ ! $driver_branch ]] || source "$steps/reboot.sh"

STATUS_REBOOTING=75

usage() {
    cat <<USAGE
usage: bash bootstrap.sh [OPTION...]
  --prefix DIR    where to install (default: $(default_prefix))
  --wheels PLACE  take the compiled ops and extensions from this folder or URL; a folder also keeps what is built. May be repeated
  --bytecode      compile all Python files at the end, for a prefix that its users can't write to
  --bashrc        activate the environment from ~/.bashrc
  --jupyter       register it as a Jupyter kernel
  --strict        insist on the lock's versions of the distro's packages, even by downgrading;
                  where it pins a wheel, compile rather than take another
  --require-gpu   fail where there is no GPU
  --no-reboot     after installing the driver, leave the reboot to you; it goes on by itself after that
  --skip-checks   go on where this machine does not fit the lock
USAGE
}

default_prefix() {
    if ((EUID == 0)); then
        echo "/opt/dsrecipe/$name"
    else
        echo "${XDG_DATA_HOME:-${HOME:-}/.local/share}/dsrecipe/$name"
    fi
}

die() {
    echo "error: $1" >&2
    exit "${2:-1}"
}

# One to a line.
add_wheels_place() {
    [[ $1 && $1 != -* && $1 != *$'\n'* ]] || die "--wheels needs a folder or a URL" 2
    local place=$1
    [[ $place == *://* ]] || place=$(realpath --canonicalize-missing -- "${place/#\~\//${HOME:-}/}")
    [[ ! -f $place ]] || die "--wheels needs the folder, and $place is a file" 2
    DSRECIPE_WHEELS+=$place$'\n'
}

read_options() {
    prefix=$(default_prefix) bashrc='' jupyter='' require_gpu='' skip_checks='' bytecode='' no_reboot=''
    export DSRECIPE_STRICT=
    local place inherited=${DSRECIPE_WHEELS:-}
    export DSRECIPE_WHEELS=
    while (($#)); do
        case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --prefix) prefix=${2:-} && shift ;;
        --wheels=*) add_wheels_place "${1#*=}" ;;
        --wheels) add_wheels_place "${2:-}" && shift ;;
        --bytecode) bytecode=1 ;;
        --bashrc) bashrc=1 ;;
        --jupyter) jupyter=1 ;;
        --strict) DSRECIPE_STRICT=1 ;;
        --require-gpu) require_gpu=1 ;;
        --no-reboot) no_reboot=1 ;;
        --skip-checks) skip_checks=1 ;;
        -h | --help) usage && exit ;;
        *) die "unknown option '$1'"$'\n'"$(usage)" 2 ;;
        esac
        shift || true
    done
    while read -r place; do
        [[ ! $place ]] || add_wheels_place "$place"
    done <<<"$inherited"
    [[ $prefix && $prefix != -* ]] || die "--prefix needs a folder" 2
    prefix=$(realpath --canonicalize-missing -- "${prefix/#\~\//${HOME:-}/}")
    [[ -d $prefix || ! -e $prefix ]] || die "$prefix is not a folder" 2
    [[ ${prefix//[[:alnum:]]/} =~ ^[-/._+@]*$ ]] ||
        die "nvcc and the linker can't work under '$prefix'; give a --prefix of letters, digits and -/._+@" 2
    [[ $'\n'${DSRECIPE_WHEELS//$'\n'/$'/\n'} != *$'\n'"$prefix"/* ]] ||
        die "the steps replace the folders in $prefix, so give --wheels one outside it" 2
    [[ ${MAX_JOBS:-1} =~ ^[1-9][0-9]*$ ]] || die "MAX_JOBS is '$MAX_JOBS', which is not a number of jobs" 2
    # The steps replace folders in there.
    mark=$prefix/.dsrecipe-bootstrap
    [[ -e $mark || ! $(ls -A "$prefix" 2>/dev/null) ]] ||
        die "$prefix holds files that are not this script's; give a --prefix that is new, such as $prefix/$name" 2
    log=$prefix/bootstrap.log
    export DSRECIPE_PREFIX=$prefix DSRECIPE_LIVE=1
}

# In a bundle, the script lies beside all that it would download.
find_bundle() {
    local folder
    folder=$(dirname "$(realpath -- "$0")")
    [[ -f $folder/artifacts/format ]] || return 0
    echo "taking every package from $folder/artifacts"
    export DSRECIPE_ARTIFACTS=$folder/artifacts
    ! compgen -G "$folder/wheels/*.whl" >/dev/null || add_wheels_place "$folder/wheels"
}

# Without flock, as on some cluster file systems, the record of who is running decides.
is_running_elsewhere() {
    local status=0 host pid
    flock --nonblock --conflict-exit-code 99 9 2>/dev/null || status=$?
    ((status != 0)) || return 1
    ((status != 99)) || return 0
    [[ -s $prefix/running ]] && read -r host pid <"$prefix/running" && [[ $host == "$HOSTNAME" ]] &&
        kill -0 "$pid" 2>/dev/null
}

refuse_second_copy() {
    [[ -e $mark ]] || return 0
    exec 9>>"$prefix/lock" || die "can't write to $prefix"
    ! is_running_elsewhere || die "another copy is still at work in $prefix. Follow it with:  tail -f $log"
}

claim_prefix() {
    if [[ ! -e $mark ]]; then
        { mkdir -p "$prefix" && touch "$mark"; } || die "can't write to $prefix; give another --prefix"
        refuse_second_copy
    fi
    touch "$prefix/progress"
    rm -rf "$prefix/steps"
    cp -r "$steps" "$prefix/steps"
    chmod 755 "$prefix/steps"
    # A compiler that outlived a kill may still be writing there.
    rm -rf "$prefix/tmp" 2>/dev/null || true
    mkdir -p "$prefix/tmp"
}

count_step() {
    total=$((total + 1))
}

has_wheel() {
    compgen -G "$prefix/wheels/*.whl" >/dev/null
}

find_wheel() {
    echo "==> Looking for the compiled ops"
    TMPDIR=$prefix/tmp bash "$prefix/steps/wheel.sh" find "${wheel[@]}"
}

# `progress` has the key of each step that is done, in order. One that starts again undoes all after it.
run_step() {
    local start=$SECONDS key=$1 resumed=
    number=$((number + 1))
    # Passed over is not done: another recipe may yet need that toolchain.
    if [[ $4 == wheel.sh ]] && ! grep -qxF "$key" "$prefix/progress" && has_wheel; then
        key+=" passed over"
    fi
    # Another build may have taken the place of the one that is installed.
    [[ $4 != deepspeed.sh ]] || key+=" $(cat "$prefix"/wheels/*.whl | sha256sum | cut -c-16)"
    if grep -qxF "$key" "$prefix/progress"; then
        echo "==> [$number/$total] $3: done already"
        return
    fi
    echo "==> [$number/$total] $3"
    sed -i "$number,\$d" "$prefix/progress"
    [[ ! -e $prefix/unfinished ]] || resumed=1
    touch "$prefix/unfinished"
    # A cluster's /tmp is often small, or may not run programs.
    DSRECIPE_RESUMED=$resumed TMPDIR=$prefix/tmp bash "$prefix/steps/$4" "${@:5}"
    echo "$key" >>"$prefix/progress"
    rm "$prefix/unfinished"
    echo "    $((SECONDS - start)) s"
}

# The wheel is kept before anything else can go wrong.
run_step_minding_wheel() {
    [[ ${6:-} == ops.sh ]] || { run_step "$@"; return; }
    [[ $may_skip_toolchain ]] || find_wheel
    has_wheel || sed -i "/^$1/d" "$prefix/progress"
    run_step "$@"
    bash "$prefix/steps/wheel.sh" keep "${wheel[@]}"
}

# Each time, as the prefix may be on a volume that has outlived its container.
install_system_packages() {
    local no_compiler=
    ((${#system_packages[@]})) || return 0
    [[ ! $may_skip_toolchain || -d $prefix/cuda ]] || ! has_wheel || no_compiler=1
    echo "==> The distro's packages"
    DSRECIPE_NO_COMPILER=$no_compiler bash "$prefix/steps/system.sh" "${system_packages[@]}"
}

compile_bytecode() {
    echo "==> Compiling the Python files"
    # Some packages ship files that are not for this Python.
    "$prefix/env/bin/python" -m compileall -qq -j 0 "$prefix"/env/lib/python*/site-packages || true
}

test_environment() {
    local errors named=cpu
    [[ $accelerator != cuda ]] || named=cuda
    if [[ $has_deepspeed && ($accelerator == cuda || $compiles) ]]; then
        echo "==> ds_report"
        # With no GPU, DeepSpeed would report on its CPU accelerator and miss the prebuilt ops.
        # Its probes for what could be compiled later print linker errors that mean nothing.
        { errors=$(DS_ACCELERATOR=$named bash -c 'source "$1" && ds_report' - "$prefix/activate" 2>&1 >&4); } 4>&1 ||
            echo "ds_report failed: ${errors##*$'\n'}"
    fi
    echo "==> The op test"
    "$prefix/env/bin/dsrecipe-optest" ${require_gpu:+--require-gpu}
}

work() {
    local number=0 total=0
    trap '' HUP
    trap 'echo "==> Interrupted"; exit 143' TERM
    trap 'echo "==> Ended with status $?"; rm -f "$prefix/running"' EXIT
    echo "$HOSTNAME $BASHPID" >"$prefix/running"
    cd "$prefix"
    [[ ! $may_skip_toolchain ]] || find_wheel
    install_system_packages
    [[ ! $needs_driver ]] || install_driver_and_reboot
    [[ ! $driver_branch ]] || rm -f "$prefix/rebooting"
    each_step count_step
    each_step run_step_minding_wheel
    [[ ! $bytecode ]] || compile_bytecode
    rm -rf "$prefix/cache" "$prefix/tmp" &
    [[ ! $bashrc ]] || hook_bashrc
    [[ ! $jupyter ]] || register_kernel
    test_environment
    wait
    printf '\nReady. Start each shell with:  source %q\n' "$prefix/activate"
}

# The worker has a process group of its own and writes only to the log, so a dropped session does not reach it.
run_in_worker() {
    local start worker status=0
    printf '\n==> %s on %s\n%s' "$(date)" "$HOSTNAME" "$notes" >>"$log"
    start=$(stat --format %s "$log")
    set -m
    work </dev/null >>"$log" 2>&1 &
    worker=$!
    set +m
    trap 'kill -TERM -- "-$worker" 2>/dev/null' INT TERM
    tail --bytes "+$((start + 1))" --follow --sleep-interval 0.1 --pid "$worker" "$log" 9>&- &
    wait "$worker" || status=$?
    wait || true
    [[ ! $needs_driver || $status != "$STATUS_REBOOTING" ]] || exit "$status"
    ((status == 0)) || die "that did not finish. The log is $log; run this script again to go on from there." "$status"
}

bootstrap() {
    read_options "$@"
    find_bundle
    refuse_second_copy
    preflight
    claim_prefix
    run_in_worker
}

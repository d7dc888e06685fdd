# shellcheck shell=bash
# A Docker of the tests' own, from Debian's testing. It leaves this machine's network as it is. Needs roots.bash.

docker_root() {
    root_of forky docker.io docker-cli docker-buildx mmdebstrap uidmap pipx
}

# start_docker FOLDER containerd|classic: a daemon with that image store, which DOCKER_HOST then names.
start_docker() {
    local root uses_containerd=true
    [[ $2 == containerd ]] || uses_containerd=false
    root=$(docker_root)
    mkdir -p "$1"
    echo "{\"features\": {\"containerd-snapshotter\": $uses_containerd}}" >"$1/daemon.json"
    export DOCKER_HOST=unix://$1/docker.sock DOCKER_FOLDER=$1
    (
        cd "$1" || exit
        move_to "$root" "$1"
        as_root dockerd --config-file "$1/daemon.json" --data-root "$1/data" --pidfile "$1/pid" --host "$DOCKER_HOST" \
            --group user --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false
    ) >"$1/log" 2>&1 3>&- &
    until grep -qs 'API listen on' "$1/log"; do
        kill -0 $! || { cat "$1/log" && return 1; }
        sleep 0.2
    done
}

stop_docker() {
    local daemon
    daemon=$(<"$DOCKER_FOLDER/pid")
    kill "$daemon"
    while kill -0 "$daemon" 2>/dev/null; do sleep 0.2; done
}

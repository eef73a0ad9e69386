# shellcheck shell=bash
# For the checks that need a Debian with nothing in it. Sourcing it makes $scratch, and clears everything away at the end.

export DOCKER_HOST=${SANDPIPER_TEST_DOCKER_HOST:-unix:///var/run/docker.sock}
scratch=$(mktemp -d)
chmod 755 "$scratch"
image=localhost/sandpiper-test-minimal:$$
servers=()
trap 'docker rmi --force "$image" >/dev/null 2>&1; kill "${servers[@]}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

start_display() {
    Xvfb -displayfd 3 -nolisten tcp -noreset -ac 3>"$scratch/display" >/dev/null 2>&1 &
    servers+=($!)
    until [[ -s $scratch/display ]]; do sleep 0.1; done
    DISPLAY=:$(<"$scratch/display")
    export DISPLAY
}

# contained DOCKER-OPTION... IMAGE COMMAND...: with that display.
contained() {
    # Docker's filters would keep bubblewrap from making namespaces and mounting /proc.
    docker run --rm --init --env DISPLAY --volume "/tmp/.X11-unix/X${DISPLAY#:}:/tmp/.X11-unix/X${DISPLAY#:}" \
        --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined "$@"
}

# await_window SECONDS
await_window() {
    timeout "$1" xdotool search --sync --onlyvisible --name '^Sandpiper$' >/dev/null
}

# shellcheck disable=SC2016,SC2034 # For a shell in the container, which the scripts that source this start.
make_sandbox_and_open_window='
    sandpiperctl new local --name first
    test "$(sandpiperctl exec local/first -- echo works)" = works
    timeout 8 sandpiper local/first || test $? = 124'

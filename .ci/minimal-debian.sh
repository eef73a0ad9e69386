# shellcheck shell=bash
# For the checks that need a Debian with nothing in it. Sourcing it makes $scratch, and clears everything away at the end.

export DOCKER_HOST=${SANDPIPER_TEST_DOCKER_HOST:-unix:///var/run/docker.sock}
scratch=$(mktemp -d)
chmod 755 "$scratch"
image=localhost/sandpiper-test-minimal:$$
trap 'docker rmi --force "$image" >/dev/null 2>&1; [[ -z ${x_server:-} ]] || kill "$x_server"; rm -rf "$scratch"' EXIT

# make_image PACKAGE: from this machine's own sources, so that its libraries are the same. PACKAGE may be a file.
make_image() {
    cat /etc/apt/apt.conf.d/* | grep -E '^\s*Acquire' >"$scratch/apt.conf" || true
    # shellcheck disable=SC2016 # These are apt's own variables.
    apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Identifier: Packages' |
        mmdebstrap --quiet --variant=apt --aptopt="$scratch/apt.conf" --include="$1" \
            --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount '' "$scratch/root.tar" -
    docker import "$scratch/root.tar" "$image" >/dev/null
}

start_display() {
    Xvfb -displayfd 3 -nolisten tcp -noreset -ac 3>"$scratch/display" >/dev/null 2>&1 &
    x_server=$!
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

# shellcheck shell=bash
# For a script that runs servers in a cell: mount, process, network and cgroup namespaces of their own, with the script's
# FOLDER argument standing in for /run and /var. They neither see nor change the machine's own containers, and ending the
# cell ends all that they started. The script defines `prepare` and `serve`, and ends with `run_cell "$@"`.

# shellcheck source=tests/rig/other-root.sh
source "$(dirname "${BASH_SOURCE[0]}")/other-root.sh"

folder=$1
uses_other_root=false
cgroup_name=sandpiper-rig-$$

# Prints, for each cgroup hierarchy, its mount point and the folder of this process's cgroup in it.
own_cgroups() {
    local mount type options controllers path
    while read -r _ mount type options _; do
        while IFS=: read -r _ controllers path; do
            if [[ $type == cgroup2 && -z $controllers ]]; then
                # A cgroup that holds processes cannot hand controllers down, so start from the root.
                echo "$mount $mount"
            elif [[ $type == cgroup && -n $controllers && ,$options, == *,$controllers,* ]]; then
                echo "$mount $mount${path%/}"
            fi
        done </proc/self/cgroup
    done </proc/self/mounts
}

enter_cell() {
    local parent setting
    while read -r _ parent; do
        mkdir "$parent/$cgroup_name"
        for setting in cpuset.cpus cpuset.mems; do
            if [[ -e $parent/tasks && -e $parent/$setting ]]; then
                cat "$parent/$setting" >"$parent/$cgroup_name/$setting"
            fi
        done
        echo "$BASHPID" >"$parent/$cgroup_name/cgroup.procs"
    done <"$folder/cgroups"
    exec unshare --cgroup "$0" "$folder" isolate "$cgroup_name"
}

isolate() {
    # Under cgroup v2 only a leaf may hold processes, so the service gets one of its own.
    if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
        mkdir "/sys/fs/cgroup/$1/service"
        echo $$ >"/sys/fs/cgroup/$1/service/cgroup.procs"
    fi
    exec unshare --mount --pid --net --uts --ipc --fork --kill-child --mount-proc "$0" "$folder" furnish "$1"
}

furnish() {
    local mount parent private
    while read -r mount parent; do
        mount --bind "$parent/$1" "$mount"
    done <"$folder/cgroups"
    if $uses_other_root; then
        enter_other_root
    fi
    for private in /run /var/lib /var/log /var/tmp /var/cache /dev/shm; do
        mkdir -p "$folder/root$private"
        mount --bind "$folder/root$private" "$private"
    done
    mount --make-rshared /
    cd "$folder" || exit
    serve
}

remove_cell() {
    local parent
    kill -KILL "$cell" 2>/dev/null || true
    wait "$cell" 2>/dev/null || true
    while read -r _ parent; do
        # The kernel takes a moment to empty the cgroups of a process namespace that has ended.
        for _ in {1..50}; do
            [[ -d $parent/$cgroup_name ]] || break
            find "$parent/$cgroup_name" -depth -type d -delete 2>/dev/null || sleep 0.1
        done
    done <"$folder/cgroups"
}

run_cell() {
    # The script runs itself again inside each set of namespaces.
    case ${2:-} in
    isolate) isolate "$3" ;;
    furnish) furnish "$3" ;;
    esac

    mkdir -p "$folder"
    (prepare)
    own_cgroups >"$folder/cgroups"
    enter_cell &
    cell=$!
    trap remove_cell EXIT
    trap exit TERM INT
    wait "$cell"
}

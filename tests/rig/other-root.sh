# shellcheck shell=bash

# Where SANDPIPER_TEST_ROOT names another distribution's files, makes them the root of this mount namespace, so that the
# servers are that distribution's. The kernel's folders and the tests' scratch folders stay the same.
enter_other_root() {
    local root=${SANDPIPER_TEST_ROOT:-} shared
    [[ -n $root ]] || return 0
    mount --make-rprivate /
    mount --bind "$root" "$root"
    for shared in /proc /sys /dev "${TMPDIR:-/tmp}"; do
        mkdir -p "$root$shared"
        mount --rbind "$shared" "$root$shared"
    done
    cd "$root" || exit
    pivot_root . mnt
    hash -r
    cd / || exit
    umount --lazy /mnt
}

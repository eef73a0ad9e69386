# shellcheck shell=bash
# Test images, made from this machine's busybox because tests pull nothing.

# copy_libraries PROGRAM ROOT, for a busybox that is not the static one.
copy_libraries() {
    { ldd "$1" 2>/dev/null || true; } | { grep -o '/[^ ]*' || true; } | xargs -r cp --parents --dereference -t "$2"
}

# make_images FOLDER writes box.tar (a shell and the usual tools) and bare.tar (only `sleep`: no shell).
make_images() {
    local box=$1/box bare=$1/bare busybox applet
    busybox=$(command -v busybox)

    mkdir -p "$box"/{bin,etc,root,tmp,workspace,home/agent} "$bare"/{bin,workspace}
    cp "$busybox" "$box/bin/busybox"
    for applet in $("$busybox" --list); do
        [[ -e $box/bin/$applet ]] || ln -s busybox "$box/bin/$applet"
    done
    printf '%s\n' 'root:x:0:0::/root:/bin/sh' 'agent:x:1000:1000::/home/agent:/bin/sh' >"$box/etc/passwd"
    printf '%s\n' 'root:x:0:' 'agent:x:1000:' >"$box/etc/group"
    copy_libraries "$busybox" "$box"
    chmod -R go+rX "$box"
    chmod 1777 "$box/tmp"
    chmod 777 "$box/workspace"
    tar -C "$box" --owner=0 --group=0 -cf "$1/box.tar" .

    cp "$busybox" "$bare/bin/sleep"
    copy_libraries "$busybox" "$bare"
    echo 'no shell here' >"$bare/workspace/note.txt"
    tar -C "$bare" --owner=0 --group=0 -cf "$1/bare.tar" .
}

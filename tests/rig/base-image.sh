# shellcheck shell=bash
# An image to build runtimes on with no network: this machine's apt and pip, each with a few packages to install.

# copy_programs ROOT PROGRAM...
copy_programs() {
    local program
    for program in "${@:2}"; do
        cp --parents --dereference -t "$1" "$program"
        copy_libraries "$program" "$1"
    done
}

# make_package NAME TREE REPOSITORY
make_package() {
    chmod 755 "$2/DEBIAN"
    printf '%s\n' "Package: $1" 'Version: 1' 'Architecture: all' 'Maintainer: Tests' "Description: $1" >"$2/DEBIAN/control"
    dpkg-deb --root-owner-group -Znone --build "$2" "$3/$1.deb" >/dev/null
    {
        cat "$2/DEBIAN/control"
        printf '%s\n' "Filename: ./$1.deb" "Size: $(wc -c <"$3/$1.deb")" \
            "SHA256: $(sha256sum <"$3/$1.deb" | cut -d ' ' -f 1)" ''
    } >>"$3/Packages"
}

# add_apt ROOT SCRATCH: it can install git, and "slow", which takes five minutes.
add_apt() {
    mkdir -p "$1"/{repository,etc/apt/{apt.conf.d,preferences.d},var/{lib/{dpkg,apt},cache/apt,log/apt},usr/share}
    copy_programs "$1" /usr/bin/{apt-get,dpkg,dpkg-deb,dpkg-split,tar} /usr/lib/apt/methods/{copy,file,store}
    cp -r /usr/share/dpkg "$1/usr/share"
    ln -sf true "$1/bin/ldconfig"
    rm -f "$1"/bin/{dpkg,dpkg-deb,tar}
    touch "$1/var/lib/dpkg/status"
    echo 'deb [trusted=yes] file:/repository ./' >"$1/etc/apt/sources.list"

    mkdir -p "$2"/{git,slow}/DEBIAN
    printf '%s\n' '#!/bin/sh' 'echo Taking my time' 'sleep 300' >"$2/slow/DEBIAN/postinst"
    chmod 755 "$2/slow/DEBIAN/postinst"
    cp --parents -t "$2/git" /usr/bin/git
    copy_libraries /usr/bin/git "$1"
    make_package git "$2/git" "$1/repository"
    make_package slow "$2/slow" "$1/repository"
}

# add_pip ROOT SCRATCH: it can install "greeting".
add_pip() {
    local library wheel=$2/wheel
    library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
    copy_programs "$1" /usr/bin/python3 "$library"/lib-dynload/_{ctypes,ssl}.*
    tar -c --exclude={test,'config-*',lib2to3,idlelib} -C / "${library#/}" | tar -x -C "$1"
    /usr/bin/python3 -m zipfile --extract /usr/share/python-wheels/pip-*.whl "$1/usr/lib/python3/dist-packages"
    printf '%s\n' '[global]' 'no-index = true' 'find-links = /repository' >"$1/etc/pip.conf"

    mkdir -p "$wheel/greeting-1.dist-info"
    echo 'print("hello")' >"$wheel/greeting.py"
    printf '%s\n' 'Metadata-Version: 2.1' 'Name: greeting' 'Version: 1' >"$wheel/greeting-1.dist-info/METADATA"
    printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' >"$wheel/greeting-1.dist-info/WHEEL"
    touch "$wheel/greeting-1.dist-info/RECORD"
    /usr/bin/python3 -m zipfile --create "$1/repository/greeting-1-py3-none-any.whl" "$wheel"/*
}

# make_base_image FOLDER writes base.tar. It needs the box that make_images leaves there.
make_base_image() {
    cp -a "$1/box" "$1/base"
    add_apt "$1/base" "$1"
    add_pip "$1/base" "$1"
    chmod -R go+rX "$1/base"
    tar -C "$1/base" --owner=0 --group=0 -cf "$1/base.tar" .
}

# shellcheck shell=bash

# make_debian_13 TARGET [MMDEBSTRAP-OPTION...]: from the mirror that this machine uses. TARGET is a folder or a .tar,
# and is kept if it is there already.
make_debian_13() {
    local mirror unfinished
    [[ ! -e $1 ]] || return 0
    unfinished=$(dirname "$1")/unfinished-$(basename "$1")
    rm -rf "$unfinished"
    mkdir -p "$(dirname "$1")"
    # shellcheck disable=SC2016 # This is apt's own variable.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sort -u | sed -n 1p)
    mmdebstrap --quiet --variant=apt --aptopt="$(apt_mirror_settings)" \
        "${@:2}" trixie "$unfinished" "deb $mirror trixie main"
    mv "$unfinished" "$1"
}

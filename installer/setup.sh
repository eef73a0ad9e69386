# shellcheck shell=bash
# What installer/run, installer/test and the CI scripts share. Sourcing it enters the project's root.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

say() {
    echo "sandpiper: $*" >&2
}

packages_in() {
    awk -v group="$1" '$1 == group { print $2 }' installer/packages
}

missing_packages_in() {
    local choices installed
    while IFS='|' read -r -a choices; do
        installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${choices[@]}" 2>/dev/null || true)
        grep -qx installed <<<"$installed" || echo "${choices[0]}"
    done < <(packages_in "$1")
}

# install_packages GROUP: installs what is missing. It never removes a package, and fails instead.
install_packages() {
    local missing as_root=()
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu, so nothing is installed for you. These, by their Debian names, are needed:"
        packages_in "$1" | cut -d '|' -f 1 | xargs | fold -s -w 100 >&2
        return 0
    fi

    mapfile -t missing < <(missing_packages_in "$1")
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
        return 1
    fi
    ((EUID == 0)) || as_root=(sudo)

    say "installing${as_root[*]:+ through sudo}: ${missing[*]}"
    # One unreachable third-party source fails the update, though the lists that we need may be there.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-remove --no-install-recommends "${missing[@]}" >&2
}

# Prints the settings by which apt reaches its mirror here, for a Debian that the checks make.
apt_mirror_settings() {
    apt-config dump | grep -E '^Acquire::(https?::|Check-)' || true
}

# build PRESET [TARGET...]
build() {
    local by_memory jobs
    # A batch of Qt sources takes the compiler up to 1.5 GiB.
    by_memory=$(awk '$1 == "MemAvailable:" { print int($2 / 1572864) }' /proc/meminfo)
    jobs=$(($(nproc) < by_memory ? $(nproc) : by_memory))
    cmake --preset "$1" --log-level WARNING -DCMAKE_COMPILE_WARNING_AS_ERROR="${SANDPIPER_WARNINGS_ARE_ERRORS:-OFF}" >/dev/null
    cmake --build --preset "$1" --parallel "$((jobs > 1 ? jobs : 1))" ${2:+--target "${@:2}"}
}

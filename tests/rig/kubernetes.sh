# shellcheck shell=bash
# Kubernetes' own programs from conda-forge, kept for the next run.

kubernetes_packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16)

# install_kubernetes FOLDER puts them into FOLDER/bin, or prints why not.
install_kubernetes() {
    [[ $(cat "$1/installed" 2>/dev/null) != "${kubernetes_packages[*]}" ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "micromamba, which installs Kubernetes, is not installed"
        return 1
    fi
    rm -rf "$1"
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${kubernetes_packages[@]}" &&
        echo "${kubernetes_packages[*]}" >"$1/installed"
}

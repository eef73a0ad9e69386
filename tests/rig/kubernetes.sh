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

# Prints our own definitions of agent-sandbox's kinds, which check nothing.
sandbox_definitions() {
    jq -n '{apiVersion: "v1", kind: "List", items: [
        ["Sandbox", "sandboxes", ""], ["SandboxClaim", "sandboxclaims", "extensions."],
        ["SandboxWarmPool", "sandboxwarmpools", "extensions."], ["SandboxTemplate", "sandboxtemplates", "extensions."]
    ] | map("\(.[2])agents.x-k8s.io" as $group | {
        apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: {name: "\(.[1]).\($group)"},
        spec: {group: $group, scope: "Namespaced", names: {kind: .[0], plural: .[1]}, versions: [{
            name: "v1beta1", served: true, storage: true,
            schema: {openAPIV3Schema: {type: "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})}'
}

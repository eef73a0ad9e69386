# shellcheck shell=bash
# Real agent tools from PyPI, each in an environment of its own that is kept for the next run.

# make_python ENVIRONMENT PACKAGE
make_python() {
    if [[ $2 != deepagents-docker ]] || python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
        python3 -m venv --clear "$1"
    elif command -v micromamba >/dev/null; then
        rm -rf "$1"
        micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge python=3.12 pip
    else
        echo "$2 needs Python 3.12, or micromamba to install it."
        return 1
    fi
}

# install_agent_tools FOLDER PINS-FOLDER makes FOLDER/PACKAGE/bin/python for each PINS-FOLDER/PACKAGE.txt.
# Where one cannot be installed, FOLDER/PACKAGE.log says why.
install_agent_tools() {
    local pins package environment wanted
    mkdir -p "$1"
    for pins in "$2"/*.txt; do
        package=$(basename "$pins" .txt)
        # Claude Code is large and has commercial terms, so only .ci/full installs it.
        [[ $package != claude-agent-sdk || -n ${SANDPIPER_TEST_ALL_VARIANTS:-} ]] || continue
        environment=$1/$package
        wanted=$(cksum <"$pins")
        [[ $(cat "$environment/installed" 2>/dev/null) != "$wanted" ]] || continue
        if make_python "$environment" "$package" &&
            "$environment/bin/pip" install --quiet --no-deps --retries 1 --requirement "$pins"; then
            echo "$wanted" >"$environment/installed"
        fi >"$environment.log" 2>&1
    done
}

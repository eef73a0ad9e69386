# shellcheck shell=bash
# Real sandboxd releases from PyPI, each in a virtual environment that is kept for the next run.

# The last of the older dialect, one that has /run but no file routes, and one that has both.
sandboxd_releases=('[server]==0.2.29' '[server]==0.2.32' '[server,workspaces]==0.2.37')

# install_sandboxd FOLDER PINS makes FOLDER/RELEASE/bin/python for each release.
install_sandboxd() {
    local release environment wanted
    for release in "${sandboxd_releases[@]}"; do
        environment=$1/${release##*==}
        wanted="$release $(cksum <"$2")"
        [[ $(cat "$environment/installed" 2>/dev/null) != "$wanted" ]] || continue
        python3 -m venv --clear "$environment" || return
        "$environment/bin/pip" install --quiet --retries 1 --constraint "$2" "pydantic-ai-backend$release" pytest || return
        echo "$wanted" >"$environment/installed"
    done
}

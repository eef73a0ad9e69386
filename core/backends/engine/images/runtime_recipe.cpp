#include "core/backends/engine/images/runtime_recipe.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

constexpr std::string_view installFromSystem =
    R"(if command -v apt-get >/dev/null; then export DEBIAN_FRONTEND=noninteractive; apt-get update -q && )"
    R"(apt-get install -qy --no-install-recommends "$@" && rm -rf /var/lib/apt/lists/*; )"
    R"(elif command -v apk >/dev/null; then apk add --no-cache "$@"; )"
    R"(else echo "The base image has neither apt nor apk."; exit 1; fi)";

constexpr std::string_view installFromPip = R"(PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir "$@")";

// Node looks in /node_modules from any folder, and never among global packages.
constexpr std::string_view installFromNpm =
    R"sh(npm install --global "$@" && rm -rf ~/.npm && { [ -e /node_modules ] || ln -s "$(npm root -g)" /node_modules; })sh";

std::string installStep(std::string_view script, std::vector<std::string> packages)
{
    if (packages.empty())
        return {};
    std::ranges::sort(packages);
    packages.insert(packages.begin(), {"sh", "-c", std::string(script), "sh"});
    return "RUN " + toJsonText(packages) + "\n";
}

} // namespace

std::string recipeOf(const Runtime &runtime, JsonView base)
{
    const std::string steps = installStep(installFromSystem, runtime.system) + installStep(installFromPip, runtime.pip)
                              + installStep(installFromNpm, runtime.npm);
    const std::string user = printable(base["Config"]["User"].text());
    return fmt::format("FROM {}\n{}", runtime.base, user.empty() ? steps : "USER 0\n" + steps + "USER " + user + "\n");
}

std::string tagOf(const Runtime &runtime, JsonView base)
{
    const std::string digest = fingerprint(base["Id"].text() + "\n" + recipeOf(runtime, base));
    return fmt::format("{}{}-{}", runtimeRepository, runtime.name, digest.substr(0, 12));
}

} // namespace sandpiper::engine

#include "core/backends/engine/discovery.h"

#include "core/backends/engine/engine_host.h"
#include "core/backends/engine/images/client_settings.h"
#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

FoundHost socketHost(const std::string &socket, const std::string &source)
{
    return {.config = {.url = "unix://" + socket}, .source = source};
}

FoundHost hostFromVariable(const Environment &environment)
{
    FoundHost found{.config = {.url = std::string(trimmed(environment.get("DOCKER_HOST")))}, .source = "DOCKER_HOST"};
    if (found.config.scheme().empty())
        found.config.url = "tcp://" + found.config.url;
    const bool tls = !environment.get("DOCKER_TLS_VERIFY").empty() || !environment.get("DOCKER_TLS").empty();
    if (tls && found.config.scheme() == "tcp") {
        const std::string certificates = environment.get("DOCKER_CERT_PATH");
        found.config.options[tlsFolderOption] = certificates.empty() ? dockerFolder(environment) : certificates;
    }
    return found;
}

/// Searches in the docker command's order, and then tries the socket of rootless Docker.
std::optional<FoundHost> findDocker(const Environment &environment, const std::string &systemRun)
{
    if (!environment.get("DOCKER_HOST").empty())
        return hostFromVariable(environment);

    std::string context = environment.get("DOCKER_CONTEXT");
    if (context.empty()) {
        const Json settings = readJsonFile(path::join(dockerFolder(environment), "config.json")).value_or(Json());
        context = JsonView(settings)["currentContext"].text();
    }
    if (!context.empty() && context != "default") {
        for (const FoundHost &candidate : dockerContexts(environment)) {
            if (candidate.config.name == context)
                return candidate;
        }
        // Falling back would show another engine's containers under this one's name.
        return FoundHost{.source = "Docker context “" + printable(context) + "”, which does not exist"};
    }

    const std::string usual = path::join(systemRun, "docker.sock");
    const std::string rootless = path::join(environment.get("XDG_RUNTIME_DIR"), "docker.sock");
    if (access(usual.c_str(), W_OK) != 0 && !environment.get("XDG_RUNTIME_DIR").empty() && fileExists(rootless))
        return socketHost(rootless, "the rootless socket");
    if (fileExists(usual))
        return socketHost(usual, "the default socket");
    return std::nullopt;
}

std::optional<FoundHost> findPodman(const Environment &environment, const std::string &systemRun)
{
    if (const std::string chosen = environment.get("CONTAINER_HOST"); !chosen.empty())
        return FoundHost{.config = {.url = chosen}, .source = "CONTAINER_HOST"};

    const std::string runtime = environment.get("XDG_RUNTIME_DIR");
    const std::string rootless = path::join(runtime, "podman/podman.sock");
    const std::string system = path::join(systemRun, "podman/podman.sock");
    if (!runtime.empty() && fileExists(rootless))
        return socketHost(rootless, "the rootless socket");
    if (access(system.c_str(), W_OK) == 0)
        return socketHost(system, "the default socket");

    // Someone who has used Podman but not turned on its service should be told how to.
    const std::string storage = path::join(environment.home(), ".local/share/containers/storage");
    if (!runtime.empty() && environment.findProgram("podman") && fileExists(storage))
        return socketHost(rootless, "the rootless socket");
    return std::nullopt;
}

std::string identityOf(const FoundHost &host)
{
    return realPath(host.config.location()).value_or(host.config.url);
}

} // namespace

std::vector<FoundHost> findEngines(const Environment &environment, const std::string &systemRun)
{
    std::optional<FoundHost> docker = findDocker(environment, systemRun);
    std::optional<FoundHost> podman = findPodman(environment, systemRun);

    std::vector<FoundHost> engines;
    // The docker command is often pointed at Podman's socket.
    if (docker && !(podman && identityOf(*docker) == identityOf(*podman))) {
        docker->config.name = "docker";
        docker->title = "Docker";
        engines.push_back(*docker);
    }
    if (podman) {
        podman->config.name = "podman";
        podman->title = "Podman";
        engines.push_back(*podman);
    }
    return engines;
}

std::vector<FoundHost> dockerContexts(const Environment &environment)
{
    constexpr size_t maxContexts = 1000;
    const std::string contexts = path::join(dockerFolder(environment), "contexts");
    const auto folders = namesIn(contexts + "/meta", maxContexts);

    std::vector<FoundHost> found;
    for (const std::string &folder : folders.value_or(std::vector<std::string>())) {
        const Json document = readJsonFile(contexts + "/meta/" + folder + "/meta.json").value_or(Json());
        const JsonView meta = document;
        HostConfig config{meta["Name"].text(), meta["Endpoints"]["docker"]["Host"].text()};
        if (config.name.empty() || config.url.empty())
            continue;
        if (const std::string tls = contexts + "/tls/" + folder + "/docker";
            config.scheme() == "tcp" && fileExists(tls))
            config.options[tlsFolderOption] = tls;
        if (config.scheme() == "tcp" && meta["Endpoints"]["docker"]["SkipTLSVerify"].isTrue())
            config.options[tlsCheckOption] = "off";
        found.push_back({config, printable(config.name), "Docker context “" + printable(config.name) + "”"});
    }
    std::ranges::sort(found, {}, &FoundHost::title);
    return found;
}

} // namespace sandpiper::engine

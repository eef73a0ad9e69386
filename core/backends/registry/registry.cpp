#include "core/backends/registry/registry.h"

#include "core/backends/common/ssh_url.h"
#include "core/backends/daytona/daytona_host.h"
#include "core/backends/engine/containers/tool_catalog.h"
#include "core/backends/engine/discovery.h"
#include "core/backends/engine/engine_host.h"
#include "core/backends/folder/folder_host.h"
#include "core/backends/kubernetes/cluster_host.h"
#include "core/backends/local/local_host.h"
#include "core/backends/sandboxd/sandboxd_host.h"
#include "core/backends/ssh/ssh_host.h"
#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

struct Backend
{
    HostKind (*kind)();
    Result<std::unique_ptr<Host>> (*make)(const HostConfig &, const HostContext &);
};

constexpr std::array backends = {
    Backend{engine::engineHostKind, engine::makeEngineHost},
    Backend{sandboxd::sandboxdHostKind, sandboxd::makeSandboxdHost},
    Backend{ssh_host::sshHostKind, ssh_host::makeSshHost},
    Backend{kubernetes::clusterHostKind, kubernetes::makeClusterHost},
    Backend{daytona::daytonaHostKind, daytona::makeDaytonaHost},
    Backend{folder::folderHostKind, folder::makeFolderHost},
};

constexpr std::string_view localUrl = "local://";

bool discoveryIsOn(const Environment &environment)
{
    const std::string off = environment.get("SANDPIPER_NO_DISCOVERY");
    return off.empty() || off == "0";
}

Result<void> checkOptions(const HostConfig &config, const HostKind &kind)
{
    int tokenSources = 0;
    for (const auto &[key, value] : config.options) {
        if (kind.takesToken && std::ranges::count(token_option::all, key) > 0)
            ++tokenSources;
        else if (std::ranges::find(kind.options, key, &HostOption::key) == kind.options.end())
            return fail(ErrorKind::Invalid, "“" + printable(key) + "” is not an option of this kind of host.");
    }
    if (tokenSources > 1)
        return fail(ErrorKind::Invalid, "A host's token can have only one source.");

    // Someone who puts the token itself here must not have it saved, or shown back.
    const std::string variable = config.option(token_option::variable);
    if (!std::ranges::all_of(variable, [](unsigned char c) { return std::isalnum(c) || c == '_'; }))
        return fail(ErrorKind::Invalid, "That is not a valid name for an environment variable.", {},
                    "Give its name alone, such as SANDBOXD_TOKEN, without a dollar sign.");
    return {};
}

} // namespace

HostContext makeHostContext(const Environment &environment, Asker ask, Asker tell)
{
    const auto links = std::make_shared<ssh::Links>(environment, ask);
    return {environment, Folders::from(environment), links, ask ? std::move(ask) : std::move(tell)};
}

std::vector<HostKind> hostKinds()
{
    std::vector<HostKind> kinds;
    kinds.reserve(backends.size());
    for (const Backend &backend : backends)
        kinds.push_back(backend.kind());
    return kinds;
}

Result<std::unique_ptr<Host>> makeHost(const HostConfig &config, const HostContext &context)
{
    if ((config.name == localHostName) != (config.url == localUrl))
        return fail(ErrorKind::Invalid, "The name “local” and the address local:// belong to the built-in host.", {},
                    "Choose another name or address.");
    if (config.name == localHostName)
        return local::makeLocalHost(context);

    std::vector<std::string> known;
    for (const Backend &backend : backends) {
        const HostKind kind = backend.kind();
        for (const std::string &scheme : kind.schemes) {
            if (scheme == config.scheme())
                return checkOptions(config, kind).and_then([&] { return backend.make(config, context); });
            known.push_back(scheme + "://");
        }
    }
    const std::string scheme = config.scheme();
    if (scheme.empty() && config.url.starts_with('/'))
        return fail(ErrorKind::Invalid, "The address does not say what kind of host it is.", {},
                    "Put unix:// before an engine's socket, or file:// before a folder.");
    return fail(ErrorKind::Invalid,
                scheme.empty() ? "The address does not say what kind of host it is."
                               : "Sandpiper cannot connect to " + printable(scheme) + ":// addresses.",
                {}, "Start the address with one of " + joined(known, ", ") + ".");
}

std::vector<FoundHost> findHosts(const Environment &environment)
{
    std::vector<FoundHost> hosts = {
        {{std::string(localHostName), std::string(localUrl)}, std::string(localHostTitle), "built in"}};
    if (discoveryIsOn(environment))
        std::ranges::move(engine::findEngines(environment), std::back_inserter(hosts));
    return hosts;
}

std::vector<FoundHost> suggestHosts(const Environment &environment)
{
    if (!discoveryIsOn(environment))
        return {};
    std::vector<FoundHost> hosts = engine::dockerContexts(environment);
    std::ranges::move(configuredSshHosts(), std::back_inserter(hosts));
    std::ranges::move(kubernetes::kubernetesContexts(environment), std::back_inserter(hosts));
    return hosts;
}

std::vector<Error> settingsProblems(const Folders &folders)
{
    if (const std::optional<Error> problem = engine::ToolCatalog::load(folders)->problem())
        return {*problem};
    return {};
}

} // namespace sandpiper

#include "core/backends/engine/engine_host.h"

#include "core/backends/engine/container.h"
#include "core/backends/engine/engine_session.h"
#include "core/backends/engine/engine_watch.h"
#include "core/backends/workspace_rules.h"
#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

constexpr std::uint64_t usualMemoryLimit = gibibyte;
constexpr std::uint64_t smallestMemoryLimit = 6 * mebibyte;
constexpr int processLimit = 512;

Result<TlsFiles> tlsFilesIn(const std::string &folder)
{
    const auto ifThere = [&folder](const char *name) {
        const std::string file = path::join(folder, name);
        return fileExists(file) ? file : std::string();
    };
    TlsFiles files{ifThere("ca.pem"), ifThere("cert.pem"), ifThere("key.pem")};
    if (files.certificate.empty() != files.key.empty() || (files.authority.empty() && files.key.empty()))
        return fail(ErrorKind::Invalid, "The TLS folder " + printable(folder) + " does not have the certificates.", {},
                    "It needs ca.pem, and cert.pem with key.pem.");
    return files;
}

Result<HttpEndpoint> endpointOf(const HostConfig &config, const Environment &environment)
{
    const std::string tlsFolder = environment.expandHome(config.option(tlsFolderOption));
    std::string location = config.location();
    if (config.scheme() == "unix") {
        location = environment.expandHome(location);
        if (!location.starts_with('/'))
            return fail(ErrorKind::Invalid, "A socket's address needs its full path.", {},
                        "Write it like unix:///var/run/docker.sock, with three slashes.");
        if (!tlsFolder.empty())
            return fail(ErrorKind::Invalid, "TLS certificates are for tcp:// addresses, not for sockets.");
        return HttpEndpoint{.origin = "http://engine", .unixSocket = location};
    }

    if (location.ends_with('/'))
        location.pop_back();
    if (location.find(':', location.rfind(']') + 1) == std::string::npos)
        location += tlsFolder.empty() ? ":2375" : ":2376";
    HttpEndpoint endpoint{.origin = (tlsFolder.empty() ? "http://" : "https://") + location};
    if (!isBareOrigin(endpoint.origin))
        return fail(ErrorKind::Invalid, "That is not a host name and a port.", {}, "Write it like tcp://build-1:2376.");
    if (!tlsFolder.empty())
        endpoint.tls = SP_TRY(tlsFilesIn(tlsFolder));
    return endpoint;
}

Result<std::string> checkUnseenWorkspace(const std::string &folder, const Call &)
{
    if (!folder.starts_with('/') || path::resolve("/", folder) == "/")
        return fail(ErrorKind::Invalid, "A workspace on another computer needs its full path there, and cannot be /.");
    return folder;
}

class EngineHost final : public Host
{
public:
    EngineHost(const std::string &name, const HostContext &context, HttpEndpoint endpoint, WorkspaceCheck check)
        : m_engine(new Engine{name, context, EngineClient(std::move(endpoint))})
        , m_checkWorkspace(std::move(check))
    {}

    Result<std::string> probe(const Call &call) override
    {
        SP_TRY(client().greet(call));
        return SP_TRY(client().version(call)).description;
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const std::vector<Container> containers = SP_TRY(Container::inspectAll(client(), call));
        const auto tools = ToolCatalog::load(m_engine->context.folders);
        std::vector<SessionInfo> sessions;
        sessions.reserve(containers.size());
        for (const Container &container : containers)
            sessions.push_back(container.info(m_engine->hostName, *tools));
        return sessions;
    }

    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        if (!path::isPlainName(name))
            return noSuchSession(name);
        const Container container = SP_TRY(Container::inspect(client(), name, call));
        SessionInfo info = container.info(m_engine->hostName, *ToolCatalog::load(m_engine->context.folders));
        // Engines take any start of an id, so that a mistyped "db" could be some other container.
        constexpr size_t shortestId = 12;
        if (info.name != name && name.size() < shortestId)
            return noSuchSession(name);
        return info;
    }

    Result<void> watch(HostObserver &observer, const Call &call) override
    {
        return watchEngine(*m_engine, observer, call);
    }

    Result<std::vector<ActivityEvent>> history(Timestamp since, const Call &call) override
    {
        return engineHistory(*m_engine, since, call);
    }

    std::optional<CreateOptions> createOptions() const override
    {
        return CreateOptions{
            .image = true,
            .memoryLimit = true,
            .network = true,
            .usualMemoryLimit = usualMemoryLimit,
            .description = fmt::format("A container with no swap, at most {} processes and no way to gain privileges.",
                                       processLimit),
        };
    }

    Result<std::vector<std::string>> images(const Call &call) override
    {
        const Json listed = SP_TRY(client().get("/images/json", call));
        std::vector<std::string> names;
        for (const JsonView image : JsonView(listed).items())
            std::ranges::move(image["RepoTags"].texts(), std::back_inserter(names));
        std::erase(names, "<none>:<none>");
        std::ranges::sort(names);
        return names;
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const std::string name = spec.name.empty() ? "sandbox-" + randomHex(4) : spec.name;
        SP_TRY(checkName(name));
        const Json settings = SP_TRY(containerSettings(spec, call));

        Result<Json> answer = client().post("/containers/create?name=" + name, settings, call);
        if (failedWith(answer, ErrorKind::NotFound))
            return fail(ErrorKind::NotFound, "This host does not have the image " + printable(spec.image) + ".", {},
                        "Pull or build it there first, or choose one that it has.");
        if (!answer && contains(answer.error().detail, "already in use"))
            return fail(ErrorKind::Exists, "There is already a container named “" + name + "”.", {},
                        "Choose another name.");
        const Json created = SP_TRY(std::move(answer));

        const SessionInfo made{.id = JsonView(created)["Id"].text(), .name = name};
        const std::unique_ptr<Session> session = open(made);
        if (const Result<void> started = session->lifecycle()->change(Ability::Start, call); !started) {
            ignoreFailure(session->lifecycle()->change(Ability::Purge, Call().within(EngineClient::patience)));
            return Failure(started.error());
        }
        return find(made.id, call);
    }

    std::unique_ptr<Session> open(const SessionInfo &info) override { return openContainer(m_engine, info); }

private:
    EngineClient &client() const { return m_engine->client; }

    Result<Json> containerSettings(const SandboxSpec &spec, const Call &call) const
    {
        if (spec.image.empty())
            return fail(ErrorKind::Invalid, "A container needs an image.", {}, "Name one that this host has.");
        const std::uint64_t memory = spec.memoryLimit.value_or(usualMemoryLimit);
        if (memory < smallestMemoryLimit)
            return fail(ErrorKind::Invalid, fmt::format("{} of memory is too little: a container needs at least {}.",
                                                        formatSize(memory), formatSize(smallestMemoryLimit)));

        Json limits = {{"Memory", memory},
                       {"MemorySwap", memory},
                       {"PidsLimit", processLimit},
                       {"Init", true},
                       {"SecurityOpt", {"no-new-privileges"}},
                       {"NetworkMode", spec.network ? "default" : "none"}};
        if (!spec.workspace.empty()) {
            const std::string source = SP_TRY(m_checkWorkspace(spec.workspace, call));
            limits["Mounts"].push_back({{"Type", "bind"}, {"Source", source}, {"Target", "/workspace"}});
        }
        return Json{{"Image", spec.image},
                    {"Entrypoint", {"sleep"}},
                    {"Cmd", {"infinity"}},
                    {"WorkingDir", "/workspace"},
                    {"Labels", {{"sandpiper.sandbox", "1"}}},
                    {"HostConfig", limits}};
    }

    std::shared_ptr<Engine> m_engine;
    WorkspaceCheck m_checkWorkspace;
};

} // namespace

HostKind engineHostKind()
{
    return {.title = "Docker or Podman",
            .description = "A socket on this computer, or a TCP address. Without TLS, whoever can reach that address "
                           "controls the engine.",
            .schemes = {"unix", "tcp"},
            .exampleUrl = "unix:///var/run/docker.sock or tcp://build-1:2376",
            .options = {{tlsFolderOption, "TLS folder", "Holds ca.pem, cert.pem and key.pem"}}};
}

Result<std::unique_ptr<Host>> makeEngineHost(const HostConfig &config, const HostContext &context)
{
    HttpEndpoint endpoint = SP_TRY(endpointOf(config, context.environment));
    WorkspaceCheck check = checkUnseenWorkspace;
    if (!endpoint.unixSocket.empty())
        check = [context](const std::string &folder, const Call &) { return checkWorkspace(folder, context); };
    return std::make_unique<EngineHost>(config.name, context, std::move(endpoint), std::move(check));
}

std::unique_ptr<Host> makeEngineHostThrough(std::shared_ptr<Tunnel> tunnel, const std::string &name,
                                            const HostContext &context, WorkspaceCheck check)
{
    HttpEndpoint endpoint{.origin = "http://engine", .tunnel = std::move(tunnel)};
    return std::make_unique<EngineHost>(name, context, std::move(endpoint), std::move(check));
}

} // namespace sandpiper

#include "core/backends/engine/engine_host.h"

#include "core/backends/common/pinned_images.h"
#include "core/backends/common/workspace_rules.h"

#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_git.h"
#include "core/backends/engine/containers/container_settings.h"
#include "core/backends/engine/containers/container_user.h"
#include "core/backends/engine/engine_housekeeping.h"
#include "core/backends/engine/engine_session.h"
#include "core/backends/engine/engine_watch.h"
#include "core/backends/engine/images/engine_images.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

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
    const std::string check = lowercase(config.option(tlsCheckOption));
    if (!check.empty() && check != "off")
        return fail(ErrorKind::Invalid, "The check of the certificate must be “off” or empty.");
    const bool usesTls = !tlsFolder.empty() || !check.empty();
    std::string location = config.location();
    if (config.scheme() == "unix") {
        location = environment.expandHome(location);
        if (!location.starts_with('/'))
            return fail(ErrorKind::Invalid, "A socket's address needs its full path.", {},
                        "Write it like unix:///var/run/docker.sock, with three slashes.");
        if (usesTls)
            return fail(ErrorKind::Invalid, "TLS certificates are for tcp:// addresses, not for sockets.");
        return HttpEndpoint{.origin = "http://engine", .unixSocket = location};
    }

    if (location.ends_with('/'))
        location.pop_back();
    if (location.find(':', location.rfind(']') + 1) == std::string::npos)
        location += usesTls ? ":2376" : ":2375";
    HttpEndpoint endpoint{.origin = (usesTls ? "https://" : "http://") + location};
    if (!isBareOrigin(endpoint.origin))
        return fail(ErrorKind::Invalid, "The address needs a valid host name and port.", {},
                    "Write it like tcp://build-1:2376.");
    if (!tlsFolder.empty())
        endpoint.tls = SP_TRY(tlsFilesIn(tlsFolder));
    endpoint.tls.skipsVerification = !check.empty();
    return endpoint;
}

Result<std::string> checkUnseenWorkspace(const std::string &folder, const Call &)
{
    if (!folder.starts_with('/') || path::resolve("/", folder) == "/")
        return fail(ErrorKind::Invalid, "A workspace on another computer needs its full path there, and cannot be /.");
    return folder;
}

Result<void> checkContainerName(const std::string &name)
{
    SP_TRY(checkName(name));
    if (name.size() == 1)
        return fail(ErrorKind::Invalid, "A container's name needs at least two characters.");
    return {};
}

class EngineHost final : public Host
{
public:
    EngineHost(const std::string &name, const HostContext &context, HttpEndpoint endpoint, WorkspaceCheck check)
        : m_engine(new Engine{name, context, EngineClient(std::move(endpoint), context.environment)})
        , m_place{std::move(check), client().isOnThisComputer()}
        , m_images(client())
        , m_housekeeping(*m_engine)
    {
        if (m_place.isThisComputer)
            m_place.checkMount = [context](const std::string &source, const Call &) {
                return checkMountSource(source, context);
            };
    }

    Result<std::string> probe(const Call &call) override
    {
        SP_TRY(client().ping(call));
        return SP_TRY(client().version(call)).description;
    }

    std::string caution() const override
    {
        return client().isUnverified()
                   ? "Its certificate is not checked, so another machine could pose as it and read every file."
                   : "";
    }

    Result<HostIdentity> identity(const Call &call) override
    {
        HostIdentity found;
        if (!SP_TRY(client().version(call)).isPodman) {
            // Machines that were cloned from one disk share the id, but not the name.
            const Json info = SP_TRY(client().get("/info", call));
            if (const std::string id = JsonView(info)["ID"].text(); !id.empty())
                found.setId(id + " " + JsonView(info)["Name"].text());
        }
        if (!found.id.empty())
            return found;
        // Podman makes up a new id for each answer.
        const Json containers = SP_TRY(client().get("/containers/json?all=1", call));
        for (const JsonView container : JsonView(containers).items())
            found.addMark(container["Id"].text());
        std::ranges::reverse(found.marks);
        return found;
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const auto tools = ToolCatalog::load(m_engine->context.folders);
        std::vector<SessionInfo> sessions;
        const auto take = [&](const Container &container) { sessions.push_back(container.info(*m_engine, *tools)); };
        SP_TRY(Container::inspectAll(client(), take, call));
        return sessions;
    }

    Result<SessionInfo> find(const std::string &name, const Call &call) override
    {
        if (!path::isPlainName(name))
            return noSuchSession(name);
        const Container container = SP_TRY(Container::inspectEvenIfDamaged(client(), name, call));
        SessionInfo info = container.info(*m_engine, *ToolCatalog::load(m_engine->context.folders));
        // Engines take any start of an id, so that a mistyped "db" could be some other container.
        constexpr size_t minIdLength = 12;
        if (info.name != name && name.size() < minIdLength)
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
        return CreateOptions{.image = true, .memoryLimit = true, .network = true, .profile = true};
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

    Result<std::vector<std::string>> checkSpec(const SandboxSpec &spec, const Call &call) override
    {
        if (!spec.name.empty())
            SP_TRY(checkContainerName(spec.name));
        return SP_TRY(containerSettingsFor(spec, SP_TRY(traits(call)), m_place, call)).weaknesses;
    }

    std::vector<Diagnosis> diagnose(const SandboxSpec &spec, const Call &call) override
    {
        const Result<EngineTraits> found =
            client().ping(call).and_then([&](Timestamp) { return EngineTraits::of(client(), call); });
        if (!found)
            return {client().diagnose(found.error())};
        if (const Result<void> mode = found->checkMode(); !mode)
            return {{Diagnosis::WrongEngineMode, mode.error()}};

        std::vector<Diagnosis> all;
        if (!found->limitsMemory || !found->limitsSwap)
            all.push_back(
                {Diagnosis::MemoryNotEnforceable,
                 {ErrorKind::Unsupported,
                  "This engine cannot limit a container's memory and swap.",
                  {},
                  "Start its machine with cgroup v2, or with the kernel options cgroup_enable=memory swapaccount=1."}});
        if (spec.image.empty())
            return all;
        if (spec.chosenProfile().needsPinnedImage && !isPinnedImage(spec.image))
            all.push_back({Diagnosis::ImageNotPinned, imageNotPinned(spec.image, spec.chosenProfile()).value()});
        if (const Result<Json> image = client().get("/images/" + urlEscaped(spec.image) + "/json", call); !image)
            all.push_back({Diagnosis::ImageMissing,
                           failedWith(image, ErrorKind::NotFound) ? noSuchImage(spec.image).value() : image.error()});
        return all;
    }

    Result<SessionInfo> create(const SandboxSpec &spec, const Call &call) override
    {
        const std::string name = spec.chosenName();
        SP_TRY(checkContainerName(name));
        ContainerSettings settings = SP_TRY(containerSettingsFor(spec, SP_TRY(traits(call)), m_place, call));
        const PrivateGit git(m_engine->context.folders.data, spec.provision ? spec.provision->id : randomHex(32));
        const auto fillGit = [&](const std::string &id) -> Result<void> {
            SP_TRY(git.alias({m_engine->context.folders.data, id}));
            return fillGitVolumes(*m_engine, id, call);
        };
        Result<SessionInfo> made =
            (spec.isServiceWorkspace ? Result<void>() : addPrivateGit(settings.request, m_engine, git, call))
                .and_then([&] {
                    return runContainer(m_engine, name, settings.request, call, fillGit, spec.provision,
                                        settings.canBeObserved);
                });
        if (!made) {
            releasePrivateGit(*m_engine, git, {});
            return made;
        }

        for (const Mount &mount : git.load().value_or(PrivateGitRecord()).mounts) {
            if (mount.kind == "volume")
                settings.foldersToOpen.push_back(mount.target);
        }
        prepareForUser(m_engine, *made, settings, call);
        return made;
    }

    bool isPolled() const override { return false; }
    bool hasContainers() const override { return true; }
    bool isThisComputer() const override { return m_place.isThisComputer; }
    ImageMaker *imageMaker() override { return &m_images; }
    Housekeeping *housekeeping() override { return &m_housekeeping; }
    std::unique_ptr<Session> open(const SessionInfo &info) override { return openContainer(m_engine, info); }

private:
    EngineClient &client() const { return m_engine->client; }

    /// The traits are cached for a while, because Podman is slow to report them and each creation needs them twice.
    Result<EngineTraits> traits(const Call &call)
    {
        const auto lock = SP_TRY(lockWithin(m_traitsMutex, call));
        if (Deadline::clock::now() > m_traitsExpire) {
            m_traits = SP_TRY(EngineTraits::of(client(), call));
            m_traitsExpire = Deadline::clock::now() + 1min;
        }
        return m_traits;
    }

    std::shared_ptr<Engine> m_engine;
    EnginePlace m_place;
    EngineImages m_images;
    EngineHousekeeping m_housekeeping;
    std::timed_mutex m_traitsMutex;
    EngineTraits m_traits;
    Deadline m_traitsExpire = Deadline::min();
};

} // namespace

HostKind engineHostKind()
{
    return {.title = "Docker or Podman",
            .description = "A socket on this computer, or a TCP address. Without TLS, whoever can reach that address "
                           "controls the engine.",
            .schemes = {"unix", "tcp"},
            .exampleUrl = "unix:///var/run/docker.sock or tcp://build-1:2376",
            .options = {{tlsFolderOption, "TLS folder", "Holds ca.pem, cert.pem and key.pem"},
                        {tlsCheckOption, "TLS check", "Set to off to accept any certificate, which is unsafe"}}};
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

} // namespace sandpiper::engine

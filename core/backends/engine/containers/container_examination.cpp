#include "core/backends/engine/containers/container_examination.h"

#include "core/backends/common/mount_exposure.h"
#include "core/backends/engine/commands/engine_commands.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/engine/containers/container_exposures.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/backends/engine/containers/container_settings.h"
#include "core/backends/engine/engine_session.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/sockets.h"

#include <fmt/format.h>

namespace sandpiper::engine {
namespace {

/// The probe sandbox ends and removes itself after this many seconds, even if Sandpiper is killed meanwhile.
constexpr const char *probeLifetime = "180";

Json probeSettingsOf(const Container &container)
{
    const Json &facts = container.description();
    const Json config = facts.value("HostConfig", Json::object());
    Json kept = {{"AutoRemove", true}, {"NetworkMode", networkOfContainer(facts)}};
    for (const char *key : {"CapAdd", "CapDrop", "CpuShares", "GroupAdd", "Init", "IpcMode", "Memory", "MemorySwap",
                            "NanoCpus", "PidMode", "PidsLimit", "Privileged", "ReadonlyRootfs", "Runtime",
                            "SecurityOpt", "Tmpfs", "UsernsMode", "CpuPeriod", "CpuQuota"}) {
        if (config.contains(key))
            kept[key] = config[key];
    }
    // Podman describes a container in ways that it would not take back.
    if (JsonView(kept)["Runtime"].text() == "oci")
        kept.erase("Runtime");
    if (JsonView(kept)["UsernsMode"].text() == "private")
        kept["UsernsMode"] = "keep-id";
    if (JsonView(kept)["NanoCpus"].integer() > 0) {
        kept.erase("CpuPeriod");
        kept.erase("CpuQuota");
    }

    Json variables = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
    for (const Fact &variable : container.details().environment) {
        if (variable.name == "HOME")
            variables.push_back("HOME=" + variable.value);
    }
    return {{"Image", JsonView(facts)["Image"].text()},
            {"User", container.user()},
            {"Entrypoint", {"sleep"}},
            {"Cmd", {probeLifetime}},
            {"WorkingDir", "/"},
            {"Env", variables},
            {"Healthcheck", {{"Test", {"NONE"}}}},
            {"Labels", {{"sandpiper.probe", "1"}}},
            {"HostConfig", kept}};
}

} // namespace

ContainerExamination::ContainerExamination(std::shared_ptr<Engine> engine, std::string id)
    : m_engine(std::move(engine))
    , m_id(std::move(id))
{}

Result<Declaration> ContainerExamination::declaration(const Call &call)
{
    const Container container = SP_TRY(Container::inspect(m_engine->client, m_id, call));
    const JsonView facts = container.description();
    const SessionDetails details = container.details();
    const auto version = SP_TRY(m_engine->client.version(call));
    Declaration declared{fmt::format("{}; image {}", version.description, facts["Image"].text().substr(0, 19)),
                         details.limits.value(),
                         details.mounts,
                         details.environment,
                         exposuresOfContainer(facts, details.mounts),
                         container.gatewayAccess().hasAllowlist()};
    // A volume may be no more than another name for a folder of the host.
    for (const Mount &mount : details.mounts) {
        if (mount.kind != "volume")
            continue;
        const Json volume = SP_TRY(m_engine->client.get("/volumes/" + urlEscaped(mount.source), call));
        const std::string device = JsonView(volume)["Options"]["device"].text();
        if (const auto exposure = device.starts_with('/') ? exposureByMounting(device, mount.writable) : std::nullopt)
            declared.exposures.push_back(*exposure);
    }
    // Podman 5 puts these in memory when the root is read-only, but does not list them.
    if (version.isPodman && facts["HostConfig"]["ReadonlyRootfs"].isTrue()) {
        for (const char *folder : {"/tmp", "/var/tmp"})
            declared.mounts.push_back({folder, "tmpfs", "tmpfs", true});
    }
    declared.process = container.processHere();
    return declared;
}

Result<SessionInfo> ContainerExamination::makeProbeSandbox(const std::string &allowed, const Call &call)
{
    const Container container = SP_TRY(Container::inspect(m_engine->client, m_id, call));
    Json settings = probeSettingsOf(container);
    if (gatewayOf(container, *m_engine))
        settings["Labels"][allowlistLabel] = allowed;
    return runContainer(m_engine, throwAwayName(), settings, call);
}

Result<std::string> ContainerExamination::addressToListenOn(const Call &call)
{
    if (!m_engine->client.isOnThisComputer())
        return fail(ErrorKind::Unsupported,
                    "The engine is on another computer, where Sandpiper cannot start a test listener.");
    // A rootless engine's bridge is in a network namespace of its own, which reaches this computer as any other.
    if (SP_TRY(EngineTraits::of(m_engine->client, call)).isRootless)
        return ownNetworkAddress();
    const Json network = SP_TRY(m_engine->client.get("/networks/bridge", call));
    for (const JsonView subnet : JsonView(network)["IPAM"]["Config"].items()) {
        if (std::string gateway = subnet["Gateway"].text(); contains(gateway, "."))
            return gateway;
        // Docker leaves it out until it has been restarted once.
        if (const std::string range = subnet["Subnet"].text(); contains(range, ".0/"))
            return range.substr(0, range.find(".0/")) + ".1";
    }
    return fail(ErrorKind::Unsupported, "The engine's default network has no gateway.");
}

Result<void> ContainerExamination::runWithNetwork(const std::string &script, const Call &call)
{
    Json settings = probeSettingsOf(SP_TRY(Container::inspect(m_engine->client, m_id, call)));
    settings["HostConfig"]["NetworkMode"] = "bridge";
    const SessionInfo control = SP_TRY(runContainer(m_engine, throwAwayName(), settings, call));
    EngineCommands commands(m_engine, control);
    const Result<CommandOutcome> ran =
        commands.run({.argv = {"sh", "-c", script}, .timeout = 10s, .announce = commands.internalAnnouncer()}, call);
    SP_TRY(openContainer(m_engine, control)
               ->lifecycle()
               ->change(Ability::Purge, Call().within(EngineClient::requestTimeout)));
    return ran.map([](const CommandOutcome &) {});
}

} // namespace sandpiper::engine

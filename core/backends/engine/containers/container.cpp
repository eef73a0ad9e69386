#include "core/backends/engine/containers/container.h"

#include "core/backends/engine/containers/container_exposures.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/backends/engine/containers/container_git.h"
#include "core/backends/engine/containers/container_observer.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gateway/door.h"
#include "core/model/hosts/host.h"
#include "core/policy/allowlist.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

std::string describeMemoryLimit(JsonView config)
{
    const auto memory = config["Memory"].positive();
    const auto withSwap = config["MemorySwap"].positive();
    if (!memory)
        return "None";
    if (!withSwap)
        return formatSize(*memory) + ", and swap beyond that";
    if (*withSwap <= *memory)
        return formatSize(*memory) + ", no swap";
    return fmt::format("{}, and {} of swap", formatSize(*memory), formatSize(*withSwap - *memory));
}

std::string describeHardening(JsonView config)
{
    std::vector<std::string> notes;
    if (config["Privileged"].isTrue())
        notes.emplace_back("privileged");
    if (config["ReadonlyRootfs"].isTrue())
        notes.emplace_back("read-only root");
    if (config["Init"].isTrue())
        notes.emplace_back("init");
    for (const std::string &option : config["SecurityOpt"].texts())
        notes.push_back(option.starts_with("seccomp={") ? "its own seccomp profile" : option);
    if (const auto dropped = config["CapDrop"].texts(); !dropped.empty())
        notes.push_back("drops " + joined(dropped, " "));
    if (const auto added = config["CapAdd"].texts(); !added.empty())
        notes.push_back("adds " + joined(added, " "));
    return notes.empty() ? "The engine's defaults" : joined(notes, ", ");
}

/// sandboxd sets no label. The id shows in the name of a container that it keeps, or in ROOT/ID/workspace.
std::string sandboxdSessionOf(const ContainerTraits &traits, const std::string &workDir)
{
    constexpr std::string_view prefix = "sandboxd-";
    if (traits.name.starts_with(prefix))
        return traits.name.substr(prefix.size());
    const auto workspace = traits.mounts.find(workDir);
    return workspace == traits.mounts.end() ? "" : path::name(path::parent(workspace->second));
}

void describeRemoval(SessionTraits &traits, const std::vector<std::string> &keptMounts,
                     const std::vector<std::string> &unnamedVolumes)
{
    std::string removal = "The container and every file in it are deleted.";
    if (!keptMounts.empty())
        removal += " What is mounted at " + joined(keptMounts, ", ") + " is kept.";
    traits.describeRemoval(removal);
    if (unnamedVolumes.empty())
        return;
    const std::string volumes = "Its unnamed volumes at " + joined(unnamedVolumes, ", ");
    traits.removalLeavesVolumes = true;
    traits.action(Ability::Remove).consequence = removal + " " + volumes + " are kept.";
    traits.action(Ability::Purge).consequence = volumes + " are deleted. " + removal;
}

} // namespace

Container::Container(Json facts)
    : m_facts(std::move(facts))
{}

Result<Container> Container::inspect(EngineClient &client, const std::string &idOrName, const Call &call)
{
    const std::string target = "/containers/" + urlEscaped(idOrName) + "/json";
    Result<Json> answer = client.get(target, call);
    // Podman fails on a container that it is just removing, and a moment later says that there is none.
    if (failedWith(answer, ErrorKind::Failed) && sleepFor(100ms, call.stop))
        answer = client.get(target, call);
    if (failedWith(answer, ErrorKind::NotFound))
        return noSuchSession(idOrName);
    Container container(SP_TRY(std::move(answer)));
    if (container.facts()["Id"].text().empty())
        return fail(ErrorKind::Malformed, "The engine's description of a container could not be understood.");
    return container;
}

Result<Container> Container::inspectEvenIfDamaged(EngineClient &client, const std::string &idOrName, const Call &call)
{
    Result<Container> inspected = inspect(client, idOrName, call);
    if (!failedWith(inspected, ErrorKind::Failed))
        return inspected;

    const Json listed = SP_TRY(client.get("/containers/json?all=1", call));
    for (const JsonView entry : JsonView(listed).items()) {
        const std::vector<std::string> names = entry["Names"].texts();
        if (entry["Id"].text() != idOrName && std::ranges::count(names, "/" + idOrName) == 0)
            continue;
        Container damaged(Json{{"Id", entry["Id"].text()},
                               {"Name", names.empty() ? entry["Id"].text() : names.front()},
                               {"Image", entry["ImageID"].text()},
                               {"Mounts", entry["Mounts"].copy()},
                               {"State", {{"Status", entry["State"].text()}}},
                               {"Config", {{"Image", entry["Image"].text()}, {"Labels", entry["Labels"].copy()}}}});
        damaged.m_damage = inspected.error().text();
        return damaged;
    }
    return noSuchSession(idOrName);
}

Result<void> Container::inspectAll(EngineClient &client, const std::function<void(Container)> &take, const Call &call)
{
    Json listed = SP_TRY(client.get("/containers/json?all=1", call));
    std::vector<std::string> ids;
    for (const JsonView entry : JsonView(listed).items())
        ids.push_back(entry["Id"].text());
    if (!listed.is_array() || std::ranges::count(ids, "") > 0)
        return fail(ErrorKind::Malformed, "The engine's list of containers could not be understood.");
    listed.clear();

    for (const std::string &id : ids) {
        Result<Container> container = inspectEvenIfDamaged(client, id, call);
        if (!failedWith(container, ErrorKind::NotFound))
            take(SP_TRY(std::move(container)));
    }
    return {};
}

std::string Container::name() const
{
    return path::name(facts()["Name"].text());
}

SessionState Container::state() const
{
    using enum SessionState;
    static const std::map<std::string, SessionState> states = {
        {"configured", Created},  {"created", Created}, {"dead", Stopped},      {"exited", Stopped},
        {"initialized", Created}, {"paused", Paused},   {"removing", Removing}, {"restarting", Starting},
        {"running", Running},     {"stopped", Stopped}, {"stopping", Running},
    };
    const auto found = states.find(facts()["State"]["Status"].text());
    return found == states.end() ? Unknown : found->second;
}

SessionInfo Container::info(const Engine &engine, const ToolCatalog &tools) const
{
    if (!m_damage.empty())
        return info(engine.hostName, tools);
    const std::optional<gateway::Settings> gateway = gatewayOf(*this, engine);
    SessionInfo described = info(engine.hostName, tools, gateway ? realPath(gateway->dataFolder).value_or("") : "");
    described.observerFolder = observerFolderOf(*this, engine);
    if (gateway) {
        described.abilities.add({Ability::Network});
        if (const Mount home = mountOf(std::string(Provision::home));
            path::isWithin(home.source, gateway::privateFolderOf(gateway->folder)))
            described.homeOnHost = home.source;
    }
    if (const std::optional<Exposure> exposure = exposureByAllowing(networkRulesOf(*this, gateway).allowedPlaces()))
        described.exposures->push_back(*exposure);
    return described;
}

SessionInfo Container::info(const std::string &host, const ToolCatalog &tools, const std::string &dataFolder) const
{
    const JsonView config = facts()["Config"];
    const JsonView status = facts()["State"];
    const std::vector<Mount> mounted = mounts();
    ContainerTraits traits{.name = name(),
                           .image = config["Image"].text(),
                           .command = joined(command(), " "),
                           .workingDir = config["WorkingDir"].text(),
                           .labels = config["Labels"].textMap()};
    for (const Fact &variable : environment())
        traits.environment[variable.name] = variable.value;
    for (const Mount &mount : mounted)
        traits.mounts[mount.target] = mount.source;
    const Recognition recognised = tools.recognise(traits);

    using enum Ability;
    SessionInfo info{
        .host = host,
        .id = id(),
        .name = traits.name,
        .state = state(),
        .tool = recognised.tool,
        .runtime = traits.image,
        .tenant = recognised.tenant,
        .workDir = recognised.workDir,
        .createdAt = parseTimestamp(facts()["Created"].text()),
        .stateSince = parseTimestamp(status[state() == SessionState::Stopped ? "FinishedAt" : "StartedAt"].text()),
        .memoryLimit = facts()["HostConfig"]["Memory"].positive(),
        .exposures = exposuresOfContainer(facts(), mounted),
        .owner = recognised.owner,
        .isContainer = true,
        .isNetworkCut = isDisconnected(facts()),
        .abilities = {Start, Stop, Pause, Kill, Remove, Purge, Commands, Terminal, LiveFiles, StoredFiles, Logs, Usage,
                      Processes, Limits, Background, Ports, Signals, CutNetwork},
    };
    if (info.state == SessionState::Stopped) {
        info.exitCode = status["ExitCode"].integer();
        // The flag stays set after any process was killed for memory, even if the container went on and ended well.
        info.outOfMemory = status["OOMKilled"].isTrue() && info.exitCode != 0 && info.exitCode != 143;
    }
    if (info.tool == "sandboxd") {
        info.manager = info.tool;
        info.serviceSessionId = sandboxdSessionOf(traits, info.workDir);
    }

    std::vector<std::string> memoryFolders;
    std::vector<std::string> kept;
    std::vector<std::string> anonymous;
    const auto guardsGit = [&, hasPrivateGit = !label(gitLabel).empty()](const Mount &mount) {
        const auto isAround = [&mount](const std::string &folder) { return path::isWithin(mount.target, folder); };
        return hasPrivateGit
               && (isAround(std::string(PrivateGit::folderInside)) || std::ranges::any_of(kept, isAround));
    };
    for (const Mount &mount : mounted) {
        if (mount.kind == "bind" && path::isWithin(info.workDir, mount.target))
            info.workDirOnHost = path::resolve(mount.source, path::relative(info.workDir, mount.target));
        // What was provided for an agent goes with the container, and its programs are not worth listing.
        const bool isProvided = !label(projectLabel).empty() && !dataFolder.empty();
        if (isProvided && (!mount.writable || path::isWithin(mount.source, dataFolder)))
            continue;
        if (mount.kind == "tmpfs")
            memoryFolders.push_back(mount.target);
        else if (mount.target != door::folder && mount.target != observerMountPoint && !guardsGit(mount))
            (isAnonymousVolume(mount) ? anonymous : kept).push_back(printable(mount.target));

        if (mount.kind == "bind" && path::isWithin(info.workDir, mount.target))
            info.suppliedFolder = info.workDirOnHost;
        info.hasSuppliedFiles |=
            !info.suppliedFolder.empty()
            || (mount.kind == "bind" && mount.writable && path::isWithin(mount.target, info.workDir));
    }

    SessionTraits sessionTraits;
    sessionTraits.commands = {.choosesUser = true, .setsEnvironment = true};
    sessionTraits.blindSpot = recognised.blindSpot;
    if (recognised.blindSpot.empty() && config["OpenStdin"].isTrue())
        sessionTraits.blindSpot =
            "This container's main program reads standard input, so Sandpiper cannot see commands sent to it that way.";
    sessionTraits.explainMissing({Archive}, "Container engines cannot archive containers.");
    sessionTraits.explainMissing(
        {Network},
        "Only a container that you created with an allowlist has one. Its network can still be cut and restored.");
    sessionTraits.describeStopping(memoryFolders, info.workDir);
    describeRemoval(sessionTraits, kept, anonymous);
    if (facts()["HostConfig"]["AutoRemove"].isTrue())
        sessionTraits.describeRemovalOnStop();
    if (!m_damage.empty()) {
        info.trouble = "damaged";
        info.troubleDetail = m_damage;
        info.exposures.reset();
        info.isNetworkCut = false;
        info.abilities = {Remove, Purge};
        sessionTraits.explainMissing(Abilities::all(),
                                     "The engine cannot describe this container, so it can only be removed.");
    }
    info.traits = std::move(sessionTraits);
    return info;
}

SessionDetails Container::details(const NetworkRules &network) const
{
    const JsonView config = facts()["HostConfig"];
    const ResourceLimits limits = limitsOfContainer(config);
    const bool isFiltered = network.kind != NetworkAccess::None && networkOfContainer(facts()) == "none";
    const bool isCut = isDisconnected(facts());
    SessionDetails details{
        .facts = {{"Profile", label(profileLabel)},
                  {"Command", commandLine(command())},
                  {"User", user().empty() ? "root" : user()},
                  {"Memory limit", describeMemoryLimit(config)},
                  {"CPU limit", limits.cpus ? fmt::format("{:g}", *limits.cpus) : "None"},
                  {"Process limit", limits.processes ? std::to_string(*limits.processes) : "None"},
                  {"Security", describeHardening(config)},
                  {"Health", facts()["State"]["Health"]["Status"].text()},
                  {"Engine's error", facts()["State"]["Error"].text()}},
        .mounts = mounts(),
        .environment = environment(),
        .limits = limits,
    };
    std::ranges::move(isFiltered ? factsOf(network)
                                 : std::vector<Fact>{{"Network", networkOfContainer(facts())
                                                                     + (isCut ? ", but disconnected from it" : "")}},
                      std::back_inserter(details.facts));
    std::erase_if(details.facts, [](const Fact &fact) { return fact.value.empty(); });
    return details;
}

NetworkAccess Container::gatewayAccess() const
{
    const std::string listed = label(allowlistLabel);
    if (listed.empty() || std::ranges::count(mounts(), door::folder, &Mount::target) == 0)
        return {};
    std::vector<std::string> entries = split(listed, ' ');
    const bool asks = std::erase(entries, askEntry) > 0;
    return {asks ? NetworkAccess::Ask : NetworkAccess::Allowlist, entries};
}

bool Container::isGoing() const
{
    return state() == SessionState::Removing
           || (state() == SessionState::Stopped && facts()["HostConfig"]["AutoRemove"].isTrue());
}

bool Container::hasTerminal() const
{
    return facts()["Config"]["Tty"].isTrue();
}

std::optional<int> Container::processHere() const
{
    // The engine may number processes differently, as in a virtual machine: then that number is someone else's here.
    const auto process = static_cast<int>(facts()["State"]["Pid"].integer().value_or(0));
    const std::string groups = readFile(fmt::format("/proc/{}/cgroup", process), 64 * kibibyte).value_or("");
    return contains(groups, id()) ? std::optional(process) : std::nullopt;
}

std::string Container::user() const
{
    return facts()["Config"]["User"].text();
}

std::vector<std::string> Container::execIds() const
{
    return facts()["ExecIDs"].texts();
}

std::string Container::healthCheck() const
{
    std::vector<std::string> test = facts()["Config"]["Healthcheck"]["Test"].texts();
    if (test.size() < 2)
        return {};
    if (test.front() == "CMD-SHELL")
        test.front() = "/bin/sh -c";
    else
        test.erase(test.begin());
    return joined(test, " ");
}

bool Container::isInMemory(const std::string &file) const
{
    return mountOf(file).kind == "tmpfs";
}

Mount Container::mountOf(const std::string &file) const
{
    std::vector<Mount> all = mounts();
    for (const char *virtualFolder : {"/dev", "/proc", "/sys"})
        all.push_back({.target = virtualFolder, .kind = "tmpfs"});

    const Mount *nearest = nullptr;
    for (const Mount &mount : all) {
        if (path::isWithin(file, mount.target) && (!nearest || mount.target.size() > nearest->target.size()))
            nearest = &mount;
    }
    return nearest ? *nearest : Mount{.target = "/", .writable = true};
}

std::vector<Mount> Container::mounts() const
{
    std::vector<Mount> all;
    for (const JsonView mount : facts()["Mounts"].items()) {
        const std::string kind = mount["Type"].text();
        const std::string source = kind == "tmpfs" ? kind : mount[kind == "volume" ? "Name" : "Source"].text();
        all.push_back({path::resolve("/", mount["Destination"].text()), source, kind, mount["RW"].isTrue()});
    }
    for (const auto &[target, options] : facts()["HostConfig"]["Tmpfs"].textMap())
        all.push_back({path::resolve("/", target), "tmpfs", "tmpfs", !contains("," + options + ",", ",ro,")});
    // Engines list them in a different order each time.
    std::ranges::sort(all, {}, &Mount::target);
    return all;
}

std::vector<Fact> Container::environment() const
{
    std::vector<Fact> variables;
    for (const std::string &assignment : facts()["Config"]["Env"].texts()) {
        const size_t equals = assignment.find('=');
        variables.push_back(
            {assignment.substr(0, equals), equals == std::string::npos ? "" : assignment.substr(equals + 1)});
    }
    return variables;
}

std::vector<std::string> Container::command() const
{
    const JsonView entrypoint = facts()["Config"]["Entrypoint"];
    std::vector<std::string> words = entrypoint.text().empty() ? entrypoint.texts() : std::vector{entrypoint.text()};
    std::ranges::move(facts()["Config"]["Cmd"].texts(), std::back_inserter(words));
    return words;
}

bool isAnonymousVolume(const Mount &mount)
{
    return mount.kind == "volume" && mount.source.size() == 64
           && mount.source.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Usage usageFromStats(JsonView stats)
{
    Usage usage{.processes = stats["pids_stats"]["current"].positive()};
    if (const auto total = stats["cpu_stats"]["cpu_usage"]["total_usage"].positive())
        usage.cpuTime = std::chrono::nanoseconds(*total);

    const JsonView memory = stats["memory_stats"];
    if (const auto used = memory["usage"].positive()) {
        const JsonView parts = memory["stats"];
        const auto cache =
            parts[parts["total_inactive_file"].isNull() ? "inactive_file" : "total_inactive_file"].positive();
        usage.memoryBytes = cache < used ? *used - cache.value_or(0) : *used;
    }
    return usage;
}

} // namespace sandpiper::engine

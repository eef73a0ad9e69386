#include "core/backends/engine/engine_housekeeping.h"

#include "core/backends/common/abandoned_folders.h"
#include "core/backends/engine/containers/container_gateway.h"
#include "core/backends/engine/containers/container_observer.h"
#include "core/backends/engine/images/engine_images.h"
#include "core/backends/engine/images/runtime_recipe.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/gateway/gateway.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <sys/utsname.h>

namespace sandpiper::engine {
namespace {

/// A process's number means nothing on another machine, and a socket here may be forwarded from one.
Result<bool> runsOnThisMachine(EngineClient &client, const Call &call)
{
    utsname machine{};
    if (!client.isOnThisComputer() || uname(&machine) != 0)
        return false;
    const Json info = SP_TRY(client.get("/info", call));
    return JsonView(info)["Name"].text() == machine.nodename;
}

std::optional<Leftover> asOrphan(const SessionInfo &session)
{
    if (session.owner.value_or(0) <= 0 || kill(*session.owner, 0) == 0 || errno != ESRCH)
        return std::nullopt;
    return Leftover{.kind = Leftover::Orphan,
                    .id = session.id,
                    .name = session.name,
                    .reason = fmt::format("Its {}, process {}, has ended", printable(session.tool), *session.owner),
                    .session = session};
}

/// Measures the disk space that removing containers would free. It is unknown where the engine does not say.
class DiskMeter
{
public:
    explicit DiskMeter(EngineClient &client)
        : m_client(client)
    {}

    std::optional<std::uint64_t> heldBy(const Container &container, Ability removal, const Call &call)
    {
        const Json facts = ask("/containers/" + urlEscaped(container.id()) + "/json?size=1", call);
        // Podman leaves out a size of zero.
        std::int64_t bytes = JsonView(facts)["SizeRw"].integer().value_or(facts.is_null() ? -1 : 0);
        for (const Mount &mount : container.mounts()) {
            if (removal != Ability::Purge || !isAnonymousVolume(mount))
                continue;
            const std::int64_t volume = sizeOfVolume(mount.source, call);
            bytes = std::min(bytes, volume) < 0 ? -1 : bytes + volume;
        }
        return bytes < 0 ? std::nullopt : std::optional<std::uint64_t>(bytes);
    }

private:
    Json ask(const std::string &target, const Call &call)
    {
        return m_client.send({.target = target}, call.within(2min)).value_or(Json());
    }

    std::int64_t sizeOfVolume(const std::string &name, const Call &call)
    {
        if (!m_usage)
            m_usage = ask("/system/df?type=volume", call);
        // The list moved in version 1.52 of the API.
        const JsonView usage = *m_usage;
        for (const JsonView volume :
             (usage.has("VolumeUsage") ? usage["VolumeUsage"]["Items"] : usage["Volumes"]).items()) {
            if (volume["Name"].text() == name)
                return volume["UsageData"]["Size"].integer().value_or(-1);
        }
        return -1;
    }

    EngineClient &m_client;
    std::optional<Json> m_usage;
};

/// Podman leaves the prefix out in some answers.
std::string bareImageId(JsonView id)
{
    return replacedAll(id.text(), "sha256:", "");
}

} // namespace

EngineHousekeeping::EngineHousekeeping(Engine &engine)
    : m_engine(engine)
{}

Result<std::vector<Leftover>> EngineHousekeeping::leftovers(const CleaningRules &rules, const Call &call)
{
    Containers containers;
    SP_TRY(Container::inspectAll(m_engine.client, [&](Container one) { containers.push_back(std::move(one)); }, call));
    std::vector<Leftover> all = SP_TRY(sandboxesAmong(containers, rules, call));
    std::ranges::copy(SP_TRY(imagesUnusedBy(containers, rules, call)), std::back_inserter(all));
    std::ranges::copy(gatewaysUnusedBy(containers, rules), std::back_inserter(all));

    std::set<std::string> observers;
    for (const Container &container : containers)
        observers.insert(path::name(observerFolderOf(container, m_engine)));
    const auto isUnused = [&observers](const std::string &name) { return !observers.contains(name); };
    std::ranges::copy(
        abandonedFolders(observersFolderOf(m_engine), isUnused, "The observer of a removed container", rules),
        std::back_inserter(all));
    return all;
}

Result<std::vector<Leftover>> EngineHousekeeping::sandboxesAmong(const Containers &all, const CleaningRules &rules,
                                                                 const Call &call) const
{
    const bool knowsOwners = SP_TRY(runsOnThisMachine(m_engine.client, call));
    const auto tools = ToolCatalog::load(m_engine.context.folders);
    DiskMeter disk(m_engine.client);
    std::vector<Leftover> found;
    for (const Container &container : all) {
        const SessionInfo session = container.info(m_engine, *tools);
        std::optional<Leftover> leftover = knowsOwners ? asOrphan(session) : std::nullopt;
        if (!leftover)
            leftover = asLeftover(session, rules);
        if (leftover && rules.measuresDisk)
            leftover->bytes = disk.heldBy(container, leftover->removal(), call);
        if (leftover)
            found.push_back(*leftover);
    }
    return found;
}

Result<std::vector<Leftover>> EngineHousekeeping::imagesUnusedBy(const Containers &all, const CleaningRules &rules,
                                                                 const Call &call) const
{
    std::set<std::string> used;
    for (const Container &container : all)
        used.insert(bareImageId(JsonView(container.description())["Image"]));

    EngineImages maker(m_engine.client);
    const Json filter = {{"label", {runtimeLabel}}};
    const Json images = SP_TRY(m_engine.client.get("/images/json?filters=" + urlEscaped(toJsonText(filter)), call));
    std::vector<Leftover> found;
    for (const JsonView image : JsonView(images).items()) {
        // An image with another name, or built on top of ours, is someone's own.
        const std::vector<std::string> tags = image["RepoTags"].texts();
        if (tags.size() != 1 || !tags.front().starts_with(runtimeRepository) || used.contains(bareImageId(image["Id"])))
            continue;
        const std::string name = image["Labels"][runtimeLabel].text();
        const auto runtime = std::ranges::find(rules.runtimes, name, &Runtime::name);
        const bool isKnown = runtime != rules.runtimes.end();
        bool isCurrent = false;
        for (const Runtime &variant : isKnown ? std::vector{*runtime, runtime->withGit()} : std::vector<Runtime>())
            isCurrent |= SP_TRY(maker.imageOf(variant, call)).value_or(Image()).name == tags.front();
        if (isCurrent)
            continue;
        const std::uint64_t size = std::max<std::int64_t>(image["Size"].integer().value_or(0), 0);
        const std::uint64_t shared = parseInteger<std::uint64_t>(image["Labels"][baseSizeLabel].text()).value_or(0);
        found.push_back({Leftover::SupersededImage, tags.front(), tags.front(),
                         isKnown ? "Its runtime or its base has changed" : "Its runtime no longer exists",
                         "The image is deleted. No container uses it.", size - std::min(shared, size)});
    }
    return found;
}

std::vector<Leftover> EngineHousekeeping::gatewaysUnusedBy(const Containers &all, const CleaningRules &rules) const
{
    std::set<std::string> used;
    for (const Container &container : all)
        used.insert(path::name(gatewayOf(container, m_engine).value_or(gateway::Settings()).folder));
    // A private folder goes with the folder that it belongs to.
    const auto isUnused = [&used](const std::string &name) {
        return !used.contains(name) && !name.ends_with(gateway::privateFolderOf({}));
    };
    std::vector<Leftover> found =
        abandonedFolders(gatewaysFolderOf(m_engine), isUnused, "The gateway of a removed container", rules);
    for (Leftover &leftover : found) {
        const std::string provided = gateway::privateFolderOf(leftover.id);
        if (!fileExists(provided + "/home"))
            continue;
        leftover.reason = "The files of an agent whose container was removed";
        leftover.loss =
            "The agent's home folder and any copy of the project, in " + printable(provided) + ", are deleted.";
        leftover.bytes = diskUsedBy(provided);
    }
    return found;
}

Result<void> EngineHousekeeping::discard(const Leftover &leftover, const Call &call)
{
    if (leftover.kind == Leftover::Folder)
        return gateway::remove(leftover.id);
    SP_TRY(
        m_engine.client.send({.method = "DELETE", .target = "/images/" + urlEscaped(leftover.id)}, call.within(2min)));
    return {};
}

} // namespace sandpiper::engine

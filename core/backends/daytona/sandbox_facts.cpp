#include "core/backends/daytona/sandbox_facts.h"

#include "core/backends/daytona/account.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::daytona {
namespace {

struct StateMeaning
{
    std::string_view name;
    SessionState state = SessionState::Unknown;
    std::string_view stage;
    std::string_view trouble;
};

constexpr auto stateMeanings = std::to_array<StateMeaning>({
    {"pending_build", SessionState::Starting, "waiting to build"},
    {"building_snapshot", SessionState::Starting, "building"},
    {"pulling_snapshot", SessionState::Starting, "pulling snapshot"},
    {"creating", SessionState::Starting, "creating"},
    {"restoring", SessionState::Starting, "restoring"},
    {"resuming", SessionState::Starting, "resuming"},
    {"starting", SessionState::Starting},
    {"started", SessionState::Running},
    {"resizing", SessionState::Busy, "resizing"},
    {"snapshotting", SessionState::Busy, "taking snapshot"},
    {"forking", SessionState::Busy, "forking"},
    {"pausing", SessionState::Busy, "pausing"},
    {"stopping", SessionState::Busy, "stopping"},
    {"archiving", SessionState::Busy, "archiving"},
    {"paused", SessionState::Paused},
    {"stopped", SessionState::Stopped},
    {"archived", SessionState::Archived},
    {"destroying", SessionState::Removing},
    {"error", SessionState::Stopped, {}, "failed"},
    {"build_failed", SessionState::Stopped, {}, "build failed"},
});

Abilities abilitiesOf(JsonView sandbox, const StateMeaning &meaning)
{
    using enum Ability;
    Abilities abilities = {Stop, Kill, Remove, Purge, Commands, Background, Terminal, LiveFiles};
    const bool isContainer = sandbox["sandboxClass"].isNull() || sandbox["sandboxClass"].text() == "container";
    if (sandbox["sandboxClass"].text() == "windows")
        abilities = {Stop, Kill, Remove, Purge};
    if (meaning.trouble.empty())
        abilities.add({Start, isContainer ? Archive : Pause});
    else if (sandbox["recoverable"].isTrue())
        abilities.add({Start});
    return abilities;
}

SessionTraits traitsOf(JsonView sandbox, const SessionInfo &info)
{
    using enum Ability;
    SessionTraits traits;
    traits.useResetsIdleTimer = true;
    traits.isMeasuredOnDemand = true;
    traits.hasOnlyLiveFiles = true;
    traits.storedFilesWritable = false;
    traits.blindSpot = "Daytona does not report the commands that others run, so only your own are listed.";
    traits.describeRemoval("Its files are deleted, except those on volumes.");
    if (sandbox["autoDeleteInterval"].number() == 0)
        traits.describeRemovalOnStop();

    traits.explainMissing(
        {StoredFiles},
        "Daytona can read files only from the running sandbox, and stops a sandbox only when it is idle.");
    if (info.state == SessionState::Unknown)
        traits.explainMissing(Abilities::all(),
                              "Daytona gives its state as “" + printable(sandbox["state"].text()) + "”.");
    if (!info.abilities.has(Start))
        traits.explainMissing({Start}, "Daytona cannot recover it. " + printable(info.troubleDetail));
    traits.explainMissing({Commands, Terminal, LiveFiles, Background}, "Sandpiper works only inside Linux sandboxes.");
    traits.explainMissing({Usage, Processes}, "Measuring counts as use, so the sandbox would never stop when idle.");
    traits.explainMissing({Pause, Archive},
                          "Daytona archives only healthy containers, and pauses only healthy virtual machines.");
    traits.explainMissing({Limits}, "Its limits come from its snapshot.");
    traits.explainMissing({Logs}, "Daytona keeps no log of a sandbox's main program.");
    return traits;
}

std::string workDirOf(JsonView sandbox, const std::string &chosen)
{
    if (const std::string labelled = sandbox["labels"][workDirLabel].text(); labelled.starts_with('/'))
        return path::resolve("/", labelled);
    if (!chosen.empty())
        return chosen;
    const std::string user = sandbox["user"].text();
    return user == "root" ? "/root" : "/home/" + (path::isPlainName(user) ? user : "daytona");
}

/// Daytona gives minutes, and zero or less for never.
std::string afterMinutes(JsonView minutes, std::string_view since)
{
    constexpr double century = 100 * 365 * 24 * 60;
    const double count = std::min(minutes.number().value_or(0), century);
    if (count <= 0)
        return {};
    return fmt::format("after {} {}", formatDuration(std::chrono::seconds(std::llround(count * 60))), since);
}

std::string networkOf(JsonView sandbox)
{
    if (sandbox["networkBlockAll"].isTrue())
        return "None";
    const std::vector<std::string> allowed =
        split(sandbox["domainAllowList"].text() + ',' + sandbox["networkAllowList"].text(), ',');
    return allowed.empty() ? "Whatever the organisation allows" : "Only " + joined(allowed, ", ");
}

std::optional<std::uint64_t> gibibytesIn(JsonView count)
{
    const double amount = count.number().value_or(0);
    return amount > 0 && amount < 1e6 ? std::optional(static_cast<std::uint64_t>(amount * gibibyte)) : std::nullopt;
}

} // namespace

bool isPresent(JsonView sandbox)
{
    return !sandbox["id"].text().empty() && sandbox["state"].text() != "destroyed";
}

SessionInfo sessionOf(JsonView sandbox, const std::string &workDir)
{
    const std::string state = sandbox["state"].text();
    const auto *known = std::ranges::find(stateMeanings, state, &StateMeaning::name);
    const StateMeaning meaning = known == stateMeanings.end() ? StateMeaning() : *known;

    SessionInfo info;
    info.id = sandbox["id"].text();
    info.name = sandbox["name"].text().empty() ? info.id : sandbox["name"].text();
    info.state = meaning.state;
    info.stage = meaning.stage;
    info.trouble = meaning.trouble;
    info.troubleDetail = meaning.trouble.empty() ? "" : sandbox["errorReason"].text();
    info.tool = sandbox["labels"].has(sandboxLabel) ? "Sandpiper" : "Daytona";
    info.runtime = sandbox["snapshot"].text();
    info.workDir = workDirOf(sandbox, workDir);
    info.createdAt = parseTimestamp(sandbox["createdAt"].text());
    info.memoryLimit = gibibytesIn(sandbox["memory"]);
    info.idleTimer.lastActive = parseTimestamp(sandbox["lastActivityAt"].text());
    info.abilities = abilitiesOf(sandbox, meaning);
    info.traits = traitsOf(sandbox, info);
    return info;
}

SessionDetails detailsOf(JsonView sandbox)
{
    const auto sizeOf = [](JsonView count) { return gibibytesIn(count) ? formatSize(*gibibytesIn(count)) : ""; };
    const auto amountOf = [](JsonView count) { return count.number() > 0 ? fmt::format("{:g}", *count.number()) : ""; };
    const std::optional<Timestamp> end = parseTimestamp(sandbox["autoDestroyAt"].text());
    const bool isEphemeral = sandbox["autoDeleteInterval"].number() == 0;

    SessionDetails details;
    details.facts = {
        {"Daytona said", sandbox["errorReason"].text()},
        {"Region", sandbox["target"].text()},
        {"Class", sandbox["sandboxClass"].text()},
        {"User", sandbox["user"].text()},
        {"CPUs", amountOf(sandbox["cpu"])},
        {"GPUs", amountOf(sandbox["gpu"])},
        {"Memory", sizeOf(sandbox["memory"])},
        {"Disk", sizeOf(sandbox["disk"])},
        {"Network", networkOf(sandbox)},
        {"Previews", sandbox["public"].isTrue() ? "Public: anyone can reach its ports" : ""},
        {"Stops", afterMinutes(sandbox["autoStopInterval"], "idle")},
        {"Pauses", afterMinutes(sandbox["autoPauseInterval"], "idle")},
        {"Is archived", afterMinutes(sandbox["autoArchiveInterval"], "stopped")},
        {"Is deleted", isEphemeral ? "when it stops" : afterMinutes(sandbox["autoDeleteInterval"], "stopped")},
        {"Ends at", end ? formatLocal(*end) : ""},
    };
    std::vector<std::string> labels;
    for (const auto &[name, value] : sandbox["labels"].textMap()) {
        if (!name.starts_with("sandpiper."))
            labels.push_back(fmt::format("{}={}", name, value));
    }
    details.facts.push_back({"Labels", joined(labels, ", ")});
    for (const auto &[name, value] : sandbox["env"].textMap())
        details.environment.push_back({name, value});
    for (const JsonView volume : sandbox["volumes"].items())
        details.mounts.push_back({volume["mountPath"].text(), volume["volumeId"].text(), "volume", true});
    return details;
}

} // namespace sandpiper::daytona

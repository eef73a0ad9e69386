#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/host_policy.h"
#include "core/store/alert_json.h"
#include "core/store/period_summary.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <future>

namespace sandpiper::cli {
namespace {

struct SummaryArguments
{
    std::string since = "12h";
    bool json = false;
};

constexpr size_t maxLinesOfSection = 10;

Json summaryAsJson(const PeriodSummary &summary)
{
    Json object = {{"since", formatUtc(summary.since)}, {"commands", summary.commands()}};
    for (const char *list : {"sessions", "failures", "tenants", "policy", "gaps", "alerts"})
        object[list] = Json::array();
    for (const PeriodSummary::Session &one : summary.sessions)
        object["sessions"].push_back({{"host", one.key.host},
                                      {"id", one.key.id},
                                      {"name", one.name},
                                      {"tenant", orNull(one.tenant)},
                                      {"commands", one.commands},
                                      {"failed_commands", one.failedCommands},
                                      {"cpu_seconds", orNull(one.cpuSeconds)},
                                      {"disk_bytes", orNull(one.diskBytes)}});
    for (const PeriodSummary::Session &one : summary.failures)
        object["failures"].push_back({{"host", one.key.host},
                                      {"id", one.key.id},
                                      {"name", one.name},
                                      {"tenant", orNull(one.tenant)},
                                      {"cause", one.failure},
                                      {"at", formatUtc(one.failedAt)}});
    for (const PeriodSummary::Tenant &one : summary.tenants)
        object["tenants"].push_back({{"name", one.name},
                                     {"sessions", one.sessions},
                                     {"cpu_seconds", orNull(one.cpuSeconds)},
                                     {"cpu_share", orNull(one.cpuShare)},
                                     {"disk_bytes", orNull(one.diskBytes)}});
    for (const auto &[key, events] : {std::pair("policy", &summary.policy), {"gaps", &summary.gaps}}) {
        for (const ActivityEvent &event : *events)
            object[key].push_back({{"host", event.host},
                                   {"at", formatUtc(event.at)},
                                   {"summary", event.summary},
                                   {"operator", orNull(event.operatorName)},
                                   {"problem", orNull(event.problem)}});
    }
    std::ranges::transform(summary.alerts, std::back_inserter(object["alerts"]), alertAsJson);
    return object;
}

template <typename Item, typename Describe>
Result<void> printSection(const std::string &heading, const std::vector<Item> &items, Describe describe)
{
    SP_TRY(printLine({}));
    SP_TRY(printLine(heading));
    for (const Item &item : items | std::views::take(maxLinesOfSection))
        SP_TRY(printLine("  " + describe(item)));
    if (items.size() > maxLinesOfSection)
        SP_TRY(printLine(fmt::format("  and {} more; --json lists all", items.size() - maxLinesOfSection)));
    return {};
}

std::string describeTenant(const PeriodSummary::Tenant &tenant)
{
    std::vector<std::string> parts = {counted(tenant.sessions, "session")};
    if (tenant.cpuShare)
        parts.push_back(fmt::format("{:.0f}% of the CPU time", 100 * *tenant.cpuShare));
    if (tenant.diskBytes)
        parts.push_back(formatSize(*tenant.diskBytes) + " of disk");
    return tenant.name + ": " + joined(parts, ", ");
}

Result<void> printSummary(const PeriodSummary &summary)
{
    const auto describeFailure = [](const PeriodSummary::Session &one) {
        return fmt::format("{}  {}/{}{}: {}", formatLocal(one.failedAt), one.key.host, one.name,
                           one.tenant.empty() ? "" : " (tenant " + one.tenant + ")", one.failure);
    };
    const auto describeEvent = [](const ActivityEvent &event) {
        return fmt::format("{}  {}{}: {}{}", formatLocal(event.at), event.host,
                           event.operatorName.empty() ? "" : ", by " + event.operatorName, event.summary,
                           event.problem.empty() ? "" : ". " + event.problem);
    };
    const auto describeAlert = [](const Alert &alert) {
        return fmt::format("{}  {}{}", formatLocal(alert.raisedAt), alert.text,
                           alert.resolvedAt ? " Resolved at " + formatLocal(*alert.resolvedAt) + "." : "");
    };

    SP_TRY(printLine(fmt::format("Since {}: {}, {}.", formatLocal(summary.since),
                                 counted(summary.sessions.size(), "session"), counted(summary.commands(), "command"))));
    SP_TRY(printSection(summary.failures.empty()
                            ? "No session failed."
                            : fmt::format("{} failed: {}", summary.failures.size(), summary.causes()),
                        summary.failures, describeFailure));
    if (!summary.tenants.empty())
        SP_TRY(printSection("Tenants, the heaviest first", summary.tenants, describeTenant));
    SP_TRY(printSection(summary.policy.empty() ? "No policy changed." : "Policy and restarts", summary.policy,
                        describeEvent));
    if (!summary.alerts.empty())
        SP_TRY(printSection("Alerts", summary.alerts, describeAlert));
    return printSection(summary.gaps.empty() ? "Recorded with no gaps."
                                             : "Gaps in the record, so the figures above may be too low",
                        summary.gaps, describeEvent);
}

Result<int> showSummary(const CommandContext &context, const SummaryArguments &arguments)
{
    std::vector<std::string> names;
    std::vector<std::future<void>> catchUps;
    for (const FleetMember &member : context.fleet.members()) {
        names.push_back(member.handle->name());
        catchUps.push_back(std::async(std::launch::async, [&call = context.call, host = member.handle] {
            host->catchUpUnlessWatched(call);
            if (host->hasPolicy())
                ignoreFailure(host->policy().drift(call.within(3s)));
        }));
    }
    context.fetchTeamRecord();
    catchUps.clear();

    const PeriodSummary summary =
        SP_TRY(PeriodSummary::read(context.fleet.journal(), names, SP_TRY(parseSince(arguments.since))));
    SP_TRY(arguments.json ? printJson(summaryAsJson(summary)) : printSummary(summary));
    return succeeded;
}

} // namespace

void addSummaryCommand(Subcommands &commands)
{
    const auto [parser, arguments] = commands.add(
        "summary", "Say what happened meanwhile: failures, heavy tenants, policy changes and gaps", showSummary);
    addSince(parser, arguments.since, "How far back to look; 12h by default");
    parser.add_flag("--json", arguments.json, "Print one JSON object");
}

} // namespace sandpiper::cli

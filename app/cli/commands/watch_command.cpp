#include "app/cli/command_context.h"
#include "app/cli/outage_notes.h"
#include "app/cli/output.h"
#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/monitor/monitor.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct WatchArguments
{
    bool printsUnit = false;
    bool asJson = false;
};

class AlertPrinter final : public OutageNotes
{
public:
    explicit AlertPrinter(bool asJson)
        : m_asJson(asJson)
    {}

private:
    void alerted(const std::vector<Alert> &news) override
    {
        for (const Alert &alert : news) {
            const Json fields = {{"at", formatUtc(now())},
                                 {"kind", nameOf(alert.kind)},
                                 {"host", alert.subject.host},
                                 {"session_id", orNull(alert.subject.id)},
                                 {"text", alert.text}};
            ignoreFailure(m_asJson ? printJson(fields, -1) : printLine(formatLocal(now()) + "  " + alert.text));
        }
    }

    bool m_asJson;
};

constexpr std::string_view watchUnit =
#include "watch_unit.inc"
    ;

Result<int> watchFleet(const CommandContext &context, const WatchArguments &arguments)
{
    if (arguments.printsUnit)
        return printUnit(watchUnit).map([] { return succeeded; });

    SP_TRY(context.fleet.journal().revision());
    std::vector<std::string> checkpointed;
    for (const FleetMember &member : context.fleet.members()) {
        if (member.entry.config.autoCheckpoints)
            checkpointed.push_back(member.handle->name());
    }
    printNote("Recording the activity of " + counted(context.fleet.members().size(), "host") + ". "
              + (checkpointed.empty() ? "No host has checkpoints turned on: see “sandpiperctl host checkpoints”."
                                      : "New sessions get a checkpoint on " + joined(checkpointed, ", ") + "."));

    AlertPrinter printer(arguments.asJson);
    const Monitor monitor(context.fleet, printer);
    while (sleepFor(1h, context.call.stop)) {
    }
    return succeeded;
}

} // namespace

void addWatchCommand(Subcommands &commands)
{
    const auto watch =
        commands.add("watch", "Record activity, take first checkpoints and print alerts, without a window", watchFleet);
    watch.parser.add_flag("--json", watch.arguments.asJson, "Print each alert as one line of JSON");
    watch.parser.add_flag("--print-unit", watch.arguments.printsUnit, "Print a systemd user unit that runs “watch”");
}

} // namespace sandpiper::cli

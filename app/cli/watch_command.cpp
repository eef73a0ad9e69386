#include "app/cli/console.h"
#include "app/cli/outage_notes.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/fleet/monitor.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct WatchArguments
{
    bool printsUnit = false;
};

constexpr std::string_view watchUnit =
#include "watch_unit.inc"
    ;

Result<int> watchFleet(const Console &console, const WatchArguments &arguments)
{
    if (arguments.printsUnit)
        return printUnit(watchUnit).map([] { return succeeded; });

    SP_TRY(console.fleet.journal().revision());
    std::vector<std::string> checkpointed;
    for (const FleetMember &member : console.fleet.members()) {
        if (member.entry.config.checkpointsOnSight)
            checkpointed.push_back(member.handle->name());
    }
    printNote("Keeping the journal of " + counted(console.fleet.members().size(), "host") + ". "
              + (checkpointed.empty() ? "None has checkpoints turned on: see “sandpiperctl host checkpoints”."
                                      : "New sessions get a checkpoint on " + joined(checkpointed, ", ") + "."));

    OutageNotes notes;
    const Monitor monitor(console.fleet, notes);
    while (sleepFor(1h, console.call.stop)) {
    }
    return succeeded;
}

} // namespace

void addWatchCommand(Subcommands &commands)
{
    const auto watch = commands.add("watch", "Keep the journal and take first checkpoints, with no window", watchFleet);
    watch.parser.add_flag("--print-unit", watch.arguments.printsUnit, "Print a systemd user unit that runs it");
}

} // namespace sandpiper::cli

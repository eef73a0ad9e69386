#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/monitor/session_filter.h"
#include "core/store/preferences.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct FilterArguments
{
    std::string name;
    std::string text;
    bool json = false;
};

Result<int> listFilters(const CommandContext &context, const FilterArguments &arguments)
{
    const Preferences preferences = SP_TRY(loadPreferences(context.fleet.folders().settings));
    Table table({"NAME", "FILTER"});
    for (const auto &[name, text] : preferences.savedFilters)
        table.add({name, text});
    SP_TRY(arguments.json ? printJson(Json(preferences.savedFilters)) : table.print());
    return succeeded;
}

Result<int> removeFilter(const CommandContext &context, const FilterArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(SessionFilter::save(context.fleet.folders().settings, arguments.name, {}, context.call));
    return succeeded;
}

Result<int> saveFilter(const CommandContext &context, const FilterArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    if (trimmed(arguments.text).empty())
        return fail(ErrorKind::Invalid, "The filter is empty.");
    SP_TRY(SessionFilter::save(context.fleet.folders().settings, arguments.name, arguments.text, context.call));
    return succeeded;
}

} // namespace

void addFilterCommands(Subcommands &commands)
{
    Subcommands filter = commands.group("filter", "Save filters, which any filter can then name as saved:NAME");
    const auto list = filter.add("ls", "List the saved filters", listFilters);
    list.parser.add_flag("--json", list.arguments.json, "Print one JSON object");
    const auto save = filter.add("save", "Save a filter, or replace the one with that name", saveFilter);
    const auto remove = filter.add("rm", "Delete a saved filter", removeFilter);
    for (const auto &command : {save, remove})
        command.parser.add_option("NAME", command.arguments.name, "The filter's name")->required();
    save.parser.add_option("FILTER", save.arguments.text, "Such as 'tenant:acme disk>1g'")->required();
}

} // namespace sandpiper::cli

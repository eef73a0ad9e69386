#pragma once

#include "app/cli/command_context.h"
#include "core/monitor/session_row.h"

namespace sandpiper::cli {

/// Which sessions to list.
struct RowRequest
{
    std::vector<std::string> hosts; ///< Empty for all.
    std::string filter;
    bool allContainers = false;
    bool measures = false;
};

struct ListedRows
{
    std::vector<SessionRow> rows;
    size_t otherContainers = 0;
    bool isComplete = true; ///< If not, a host did not answer, and that has been printed.
};

/// Lists sessions as the window does, with one row for each sandbox.
[[nodiscard]] Result<ListedRows> listRows(const CommandContext &context, const RowRequest &request);
/// Adds --filter.
void addFilterOption(CLI::App &parser, std::string &filter, const std::string &description);

/// The sessions that a command acts on: those named, or those that a filter matches.
struct SessionChoice
{
    std::vector<std::string> addresses; ///< With a filter, these are the hosts to look on.
    std::string filter;

    struct Opened
    {
        std::vector<std::shared_ptr<SessionHandle>> sessions;
        bool isComplete = true;
    };

    void addTo(CLI::App &parser);
    /// Opens each session once. A name that is not found fails all, so that a slip of the pen changes nothing.
    [[nodiscard]] Result<Opened> open(const CommandContext &context, Ability ability) const;
};

} // namespace sandpiper::cli

#pragma once

#include "core/base/clock.h"

#include <vector>

namespace sandpiper {

enum class AgentState { Working, Waiting, Done, Failed };

/// Returns the state's name in lower case, as in JSON output and filters.
[[nodiscard]] std::string_view nameOf(AgentState state);
[[nodiscard]] std::optional<AgentState> agentStateNamed(std::string_view name);

/// What an agent has last told of itself. It is the agent's own account.
struct AgentStatus
{
    std::optional<AgentState> state; ///< Unset while nothing tells.
    std::string note;                ///< The agent's words about it, if there were any.
    Timestamp since;

    bool operator==(const AgentStatus &) const = default;
};

/// A terminal that goes on while nobody is attached to it.
struct KeptTerminal
{
    int number = 0; ///< From 1, within its session.
    std::string title;
    bool runsAgent = false; ///< If not, it is a shell, which is forgotten once it has ended.
    bool isRunning = true;
    std::optional<int> exitCode; ///< Unset while it runs, or if it was ended from outside.
    AgentStatus status;

    bool operator==(const KeptTerminal &) const = default;
};

/// What is being done in a sandbox. All of it is empty unless the sandbox was made to run an agent, except that any
/// sandbox on this computer may have terminals.
struct Work
{
    std::string agent;                   ///< A known agent's name, such as "claude-code", or else the program's.
    std::string agentTitle;              ///< Such as "Claude Code".
    std::string project;                 ///< The user's folder.
    std::string branch;                  ///< The one that the agent began on.
    std::vector<KeptTerminal> terminals; ///< By number.

    /// Returns the terminal of the agent's latest run, or null if there is none.
    [[nodiscard]] const KeptTerminal *agentTerminal() const;

    bool operator==(const Work &) const = default;
};

} // namespace sandpiper

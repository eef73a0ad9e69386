#pragma once

// Include this from source files only, like json.h.

#include "core/agent/tool_call.h"

namespace sandpiper {

/// The tools of one agent, in the shapes that MCP gives them. Safe to use from any thread.
class AgentTools
{
public:
    AgentTools(AgentPlace place, Guard &guard);

    /// Returns the instructions that a model should read before its first call.
    [[nodiscard]] std::string instructions() const;

    /// Returns the tools that the session supports and that the rules do not rule out.
    [[nodiscard]] Json offered();

    [[nodiscard]] static bool knows(const std::string &name);

    /// Calls a tool. Any failure is reported in the result, for the model to read.
    [[nodiscard]] Json use(const std::string &name, const Json &arguments, const Call &call);

private:
    [[nodiscard]] Result<ToolReply> carryOut(const std::string &name, const Json &arguments, const Call &call);

    AgentPlace m_place;
    Guard &m_guard;
    ToolMemory m_memory;
};

} // namespace sandpiper

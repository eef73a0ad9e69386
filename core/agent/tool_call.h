#pragma once

// Include this from source files only, like json.h.

#include "core/agent/agent_place.h"
#include "core/agent/guarded_workspace.h"
#include "core/base/formats/json.h"

namespace sandpiper {

/// Remembers the files that one agent has seen. Safe to use from any thread.
class ToolMemory
{
public:
    void noteSeen(const std::string &file, std::string_view bytes);

    /// Returns whether the file differs from what the agent last saw, and false if the agent has never seen it.
    [[nodiscard]] bool hasChanged(const std::string &file, std::string_view bytes);

    [[nodiscard]] std::uint64_t outputRead(int job);
    void setOutputRead(int job, std::uint64_t bytes);

private:
    std::mutex m_mutex;
    std::map<std::string, std::string> m_fingerprints;
    std::map<int, std::uint64_t> m_outputRead;
};

/// Holds everything that a tool needs for one call. The arguments have been checked against its schema, and have its
/// defaults.
struct ToolUse
{
    JsonView arguments;
    GuardedWorkspace &workspace;
    std::shared_ptr<SessionHandle> session;
    ToolMemory &memory;
    const Call &call;
};

struct ToolReply
{
    std::string text;
    std::string image; ///< Its bytes.
    std::string imageType;
};

namespace tools {

[[nodiscard]] Result<ToolReply> list(const ToolUse &use);
[[nodiscard]] Result<ToolReply> read(const ToolUse &use);
[[nodiscard]] Result<ToolReply> write(const ToolUse &use);
[[nodiscard]] Result<ToolReply> edit(const ToolUse &use);
[[nodiscard]] Result<ToolReply> editLines(const ToolUse &use);
[[nodiscard]] Result<ToolReply> glob(const ToolUse &use);
[[nodiscard]] Result<ToolReply> grep(const ToolUse &use);

[[nodiscard]] Result<ToolReply> execute(const ToolUse &use);
[[nodiscard]] Result<ToolReply> startJob(const ToolUse &use);
[[nodiscard]] Result<ToolReply> readJob(const ToolUse &use);
[[nodiscard]] Result<ToolReply> killJob(const ToolUse &use);
[[nodiscard]] Result<ToolReply> listJobs(const ToolUse &use);

} // namespace tools
} // namespace sandpiper

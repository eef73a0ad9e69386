#pragma once

#include "core/agent/guarded_workspace.h"
#include "core/service/routes/route.h"

namespace sandpiper::service {

/// One use of a session, from the request to its entry in the session's events. The session stays awake meanwhile.
class Operation
{
public:
    [[nodiscard]] static Result<std::shared_ptr<Operation>>
    begin(const Exchange &exchange, const std::string &name, const std::string &target, const std::string &runId = {});

    /// Use begin().
    Operation(const Exchange &exchange, SessionPool::Hold hold, SessionView session, OperationLog::Entry entry);
    Operation(const Operation &) = delete;
    ~Operation();

    void setOutcome(bool isOk, std::string detail);

    /// Returns a call that ends when the run is stopped, the session is closed or the service stops, but not when the
    /// client disconnects.
    [[nodiscard]] Call call() const { return {.stop = m_ended.token()}; }
    [[nodiscard]] bool wasStopped() const { return m_entry.stop.stop_requested(); }

    /// Returns a guarded view of `files`. Its calls also end when the client disconnects, or after the policy's command
    /// timeout plus the approval timeout.
    [[nodiscard]] GuardedWorkspace workspaceOn(Files &files) const;

    /// Wakes the session, runs the work, and retries it once if it found the sandbox dead and so did nothing. A failure
    /// of the work itself is the inner result.
    [[nodiscard]] Result<Result<void>> inSandbox(const std::function<Result<void>(SessionHandle &)> &work);

    /// Asks the host whether the sandbox is gone.
    [[nodiscard]] bool isSandboxGone() const;

private:
    Parts &m_parts;
    Guard *m_guard;
    GuardContext m_context;
    SessionPool::Hold m_hold;
    SessionView m_session;
    OperationLog::Entry m_entry;
    JointStop m_ended;
    JointStop m_abandoned;
    bool m_isOk = false;
    std::string m_detail;
};

} // namespace sandpiper::service

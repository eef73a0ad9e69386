#pragma once

#include "core/gate/session_handle.h"
#include "core/service/served_policy.h"

namespace sandpiper::service {

/// Makes and removes sessions' sandboxes on one host, and their folders under the workspace root.
/// Safe to use from any thread, with one call at a time for a session.
class Sandboxes
{
public:
    Sandboxes(std::shared_ptr<HostHandle> host, const Settings &settings, const ServedPolicy &policy,
              std::string instance);

    [[nodiscard]] HostHandle &host() const { return *m_host; }

    /// Refuses settings that the host cannot honour, and gives those that it would not enforce.
    [[nodiscard]] Result<std::vector<std::string>> check(const Call &call) const;

    /// Pulls or builds a runtime's image if need be, and names it. Empty on a host without images.
    [[nodiscard]] Result<std::string> prepare(const std::string &alias, const Call &call);

    [[nodiscard]] std::string nameFor(const std::string &id) const;

    /// Nothing if it does not exist.
    [[nodiscard]] Result<std::optional<SessionInfo>> find(const std::string &name, const Call &call) const;

    /// Fails as Unreachable if the session has run before and its files went with its sandbox.
    [[nodiscard]] Result<SessionInfo> start(const SessionRecord &session, const Call &call);

    enum class Leaving { WhatIsKept, Nothing };
    [[nodiscard]] Result<void> release(const std::string &name, Leaving leaving) const;

    /// Where a session's files are, or would be. Empty if none are kept.
    [[nodiscard]] std::string workspaceOf(const std::string &id) const;
    [[nodiscard]] bool hasWorkspace(const std::string &id) const;
    [[nodiscard]] Result<void> removeWorkspace(const std::string &id) const;

    /// By id, when each was last started.
    [[nodiscard]] Result<std::map<std::string, Timestamp>> workspaces() const;
    [[nodiscard]] std::optional<Timestamp> lastStartOf(const std::string &id) const;

private:
    [[nodiscard]] SandboxSpec specFor(const std::string &alias) const;
    [[nodiscard]] Result<std::string> makeWorkspace(const std::string &id) const;
    [[nodiscard]] Result<SessionInfo> run(const SessionRecord &session, const Call &call);

    std::shared_ptr<HostHandle> m_host;
    const Settings &m_settings;
    const ServedPolicy &m_policy;
    std::string m_instance;
    bool m_hasImages;
    std::map<std::string, std::timed_mutex> m_preparing; ///< By alias.
};

} // namespace sandpiper::service

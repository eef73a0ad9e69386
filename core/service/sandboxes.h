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
    [[nodiscard]] bool hasImages() const { return m_hasImages; }

    /// Refuses settings that the host cannot honour, and returns those that it would not enforce.
    [[nodiscard]] Result<std::vector<std::string>> check(const Call &call) const;

    /// Pulls or builds a runtime's image if necessary, and returns its name, which is empty on a host without images.
    [[nodiscard]] Result<std::string> prepare(const std::string &alias, const Call &call);

    [[nodiscard]] std::string nameFor(const std::string &id) const;

    /// Returns the named sandbox, or nullopt if it does not exist.
    [[nodiscard]] Result<std::optional<SessionInfo>> find(const std::string &name, const Call &call) const;

    /// Starts the session's sandbox. Fails as Unreachable if the session has run before and its files were lost with
    /// its sandbox.
    [[nodiscard]] Result<SessionInfo> start(const SessionRecord &session, const Call &call);

    enum class Leaving { WhatIsKept, Nothing };
    [[nodiscard]] Result<void> release(const std::string &name, Leaving leaving) const;

    /// Returns the folder where a session's files are or would be, or an empty string if files are not kept.
    [[nodiscard]] std::string workspaceOf(const std::string &id) const;
    [[nodiscard]] bool hasWorkspace(const std::string &id) const;
    [[nodiscard]] Result<void> removeWorkspace(const std::string &id) const;

    /// Returns when each stored workspace was last started, by session id.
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

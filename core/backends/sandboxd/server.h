#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/sandboxd/event_reader.h"
#include "core/backends/sandboxd/known_sessions.h"
#include "core/backends/sandboxd/server_info.h"
#include "core/base/threads/interruptible_sleep.h"

#include <atomic>

namespace sandpiper::sandboxd {

/// Holds the state that a sandboxd host and its sessions share.
class Server
{
public:
    /// `onlySession` is set if the token is that session's own.
    Server(const HostConfig &config, HostContext context, HttpEndpoint endpoint, std::string prefix,
           std::string onlySession);

    [[nodiscard]] const std::string &hostName() const { return m_hostName; }
    [[nodiscard]] const HostContext &context() const { return m_context; }
    [[nodiscard]] const std::string &onlySession() const { return m_onlySession; }
    [[nodiscard]] Client &client() { return m_client; }
    [[nodiscard]] KnownSessions &known() { return m_known; }
    [[nodiscard]] EventReader &events() { return m_events; }

    /// Returns the server's description, from a cache that is no older than `freshness`.
    [[nodiscard]] Result<std::shared_ptr<const ServerInfo>> facts(const Call &call, Milliseconds freshness = 15s);
    void forgetFacts();

    /// Returns the open sessions, fetched in one request, and then the remembered closed ones. Journals what has become
    /// of each.
    [[nodiscard]] Result<std::vector<SessionReport>> sessions(const Call &call);

    /// Returns the session, or nullopt if it is not open.
    [[nodiscard]] Result<std::optional<SessionReport>> session(const std::string &id, const Call &call);
    [[nodiscard]] Result<bool> hasWorkspace(const std::string &id, const Call &call);

    /// Opens a session, or with `reuse` wakes it if it is open. Empty strings leave the choice to the service.
    [[nodiscard]] Result<SessionReport> open(const SessionReport &wanted, bool reuse, const Call &call);

    /// Returns the offset to add to the service's times to get ours.
    [[nodiscard]] Milliseconds clockOffset();

    /// Returns the watch's sleep between polls. A change made from this process interrupts it.
    [[nodiscard]] InterruptibleSleep &pollSleep() { return m_sleep; }

private:
    [[nodiscard]] Result<std::vector<SessionReport>> openSessions(const Call &call);
    [[nodiscard]] Result<void> addListedClosed(const std::vector<SessionReport> &remembered,
                                               std::vector<SessionReport> &all, const Call &call);
    [[nodiscard]] Result<SessionReport> reportIn(JsonView reported);

    std::string m_hostName;
    HostContext m_context;
    std::string m_onlySession;
    Client m_client;
    KnownSessions m_known;
    EventReader m_events;

    std::atomic<bool> m_isOperator = false;
    std::mutex m_mutex;
    std::shared_ptr<const ServerInfo> m_facts;
    Deadline m_learntAt;
    Milliseconds m_clockOffset = 0ms;
    InterruptibleSleep m_sleep;
};

} // namespace sandpiper::sandboxd

#pragma once

#include "core/backends/daytona/client.h"
#include "core/base/threads/interruptible_sleep.h"
#include "core/model/hosts/host.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper::daytona {

// Sandpiper puts this label on the sandboxes that it creates.
constexpr const char *workDirLabel = "sandpiper.workdir";

/// Holds the state that a Daytona host and its sessions share. Safe to use from any thread.
class Account
{
public:
    struct Settings
    {
        WebAddress address;
        std::string organisation;
        std::string region;
        std::string workDir; ///< For sandboxes that others made.
    };

    Account(const HostConfig &config, const HostContext &context, Settings settings);

    [[nodiscard]] const Settings &settings() const { return m_settings; }
    [[nodiscard]] Credentials &credentials() { return *m_credentials; }
    [[nodiscard]] Client &api() { return m_api; }

    /// Fetches a sandbox by id or name. Fails as NotFound if it has been destroyed.
    [[nodiscard]] Result<Json> fetch(const std::string &sandbox, const Call &call);
    [[nodiscard]] SessionInfo describe(JsonView sandbox) const;

    /// Waits for the sandbox to reach the `wanted` state. Fails if it breaks or disappears instead, or after ten
    /// minutes. With nullopt, it waits for the sandbox to disappear.
    [[nodiscard]] Result<Json> awaitState(const std::string &id, std::optional<SessionState> wanted, const Call &call);

    /// Returns a client for the sandbox's toolbox. Refuses a sandbox that is not running, so that no request is sent to
    /// one.
    [[nodiscard]] Result<std::shared_ptr<Client>> toolboxOf(JsonView sandbox);

    /// Returns the watch's sleep between polls. A change made from this process interrupts it.
    [[nodiscard]] InterruptibleSleep &pollSleep() { return m_sleep; }

private:
    std::string m_hostName;
    Environment m_environment;
    Settings m_settings;
    std::shared_ptr<Credentials> m_credentials;
    Client m_api;
    InterruptibleSleep m_sleep;
};

[[nodiscard]] std::string sandboxPath(const std::string &sandbox);

} // namespace sandpiper::daytona

#pragma once

#include "core/backends/daytona/client.h"
#include "core/base/threads/interruptible_sleep.h"
#include "core/model/hosts/host.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper::daytona {

// On what Sandpiper makes.
constexpr const char *workDirLabel = "sandpiper.workdir";

/// What a Daytona host and its sessions share. Safe to use from any thread.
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

    /// By id or name. One that has been destroyed is NotFound.
    [[nodiscard]] Result<Json> fetch(const std::string &sandbox, const Call &call);
    [[nodiscard]] SessionInfo describe(JsonView sandbox) const;

    /// Fails if it breaks or goes instead, or takes more than ten minutes. With none wanted, it waits for it to go.
    [[nodiscard]] Result<Json> awaitState(const std::string &id, std::optional<SessionState> wanted, const Call &call);

    /// Refuses a sandbox that does not run, so that nothing is ever sent towards one.
    [[nodiscard]] Result<std::shared_ptr<Client>> toolboxOf(JsonView sandbox);

    /// The watch's wait between lists. A change that is made from here ends it.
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

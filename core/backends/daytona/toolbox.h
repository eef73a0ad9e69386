#pragma once

#include "core/backends/daytona/account.h"
#include "core/model/sessions/commands.h"

namespace sandpiper::daytona {

/// A client for the daemon in one sandbox. Every request to it resets the sandbox's idle timer. Safe to use from any
/// thread.
class Toolbox
{
public:
    Toolbox(std::shared_ptr<Account> account, std::string id);

    [[nodiscard]] Result<Json> ask(const std::string &method, const std::string &target, const Json &body,
                                   const Call &call);

    /// Runs a short script in `sh`, and returns what it printed, as text. It fails unless the script exits with 0.
    [[nodiscard]] Result<std::string> run(std::string_view script, const std::vector<std::string> &arguments,
                                          const Call &call);

    /// Uploads a file, creating its folder if necessary.
    [[nodiscard]] Result<void> upload(const std::string &file, std::string bytes, const Call &call);
    [[nodiscard]] Result<void> download(const std::string &file, std::uint64_t limit, const ByteSink &sink,
                                        const Call &call);

    [[nodiscard]] Result<std::unique_ptr<MessageChannel>> connect(const std::string &target,
                                                                  const std::string &protocol, const Call &call);

    /// Returns whether the session's work directory is more than a guess.
    [[nodiscard]] Result<bool> knowsWorkDir(const Call &call);

private:
    [[nodiscard]] Result<std::shared_ptr<Client>> client(const Call &call);

    /// Returns `outcome`, but if it failed and the sandbox has stopped or gone, names that as the cause.
    template <typename T>
    [[nodiscard]] Result<T> explained(Result<T> outcome, const Call &call);

    std::shared_ptr<Account> m_account;
    std::string m_id;

    std::timed_mutex m_mutex;
    std::shared_ptr<Client> m_client;
    std::atomic<bool> m_knowsWorkDir = false;
};

} // namespace sandpiper::daytona

#pragma once

#include "core/base/system/child_process.h"
#include "core/base/system/environment.h"
#include "core/model/hosts/question.h"
#include "core/transport/sockets.h"
#include "core/transport/ssh/libssh2/agent.h"

#include <mutex>

namespace sandpiper::ssh {

/// Holds what the operator has unlocked or typed, kept in memory until the program ends so that reconnecting asks
/// nothing. Key files go into an ssh-agent of our own: every format that ssh reads works, and no private key passes
/// through here.
class Keyring
{
public:
    explicit Keyring(Environment environment)
        : m_environment(std::move(environment))
    {}

    struct Unlocked
    {
        Agent agent;
        PublicKey key;
    };

    /// Unlocks a key file, asking for any passphrase the first time. Fails as Conflict if it stays locked, and as
    /// Cancelled if the operator declines.
    [[nodiscard]] Result<Unlocked> unlock(const std::string &identityFile, const std::string &host, const Asker &ask,
                                          const Call &call);

    [[nodiscard]] std::optional<std::string> password(const std::string &account) const;

    /// Remembers an account's password, or forgets it if `password` is nullopt.
    void keepPassword(const std::string &account, const std::optional<std::string> &password);

private:
    [[nodiscard]] Result<std::string> agentSocket(const Call &call);
    [[nodiscard]] Result<void> add(const std::string &identityFile, const std::string &host, const Asker &ask,
                                   const Call &call);

    Environment m_environment;

    std::timed_mutex m_unlocking; ///< Held while a passphrase is asked for, so that two hosts do not both ask.
    std::optional<ScratchFolder> m_folder;
    std::optional<ChildProcess> m_agent;
    std::map<std::string, PublicKey> m_keys; ///< By the fingerprint of the file's contents.

    mutable std::mutex m_mutex;
    std::map<std::string, std::string> m_passwords;
};

} // namespace sandpiper::ssh

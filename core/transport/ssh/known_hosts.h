#pragma once

#include "core/model/hosts/question.h"
#include "core/transport/ssh/libssh2/public_key.h"
#include "core/transport/ssh/settings.h"

namespace sandpiper::ssh {

/// Holds what the known-hosts files say about one machine. ssh-keygen searches them, so that patterns, hashed names and
/// damaged lines mean here just what they mean to ssh.
class KnownHosts
{
public:
    /// Looks the machine up. Fails as Unsupported if a certificate authority vouches for it, which libssh2 cannot
    /// check.
    [[nodiscard]] static Result<KnownHosts> lookUp(const Settings &settings, const Environment &environment,
                                                   const Call &call);

    /// Returns the configured algorithms. For a known machine, it returns only those for which a key is known.
    [[nodiscard]] std::vector<std::string> algorithms() const;

    /// Returns why the key is trusted, or fails as Denied. An unknown key is asked about, and saved if it is accepted.
    [[nodiscard]] Result<std::string> verify(const PublicKey &key, const Asker &ask, const Call &call) const;

private:
    struct Entry
    {
        std::string file;
        std::string line;
        std::string marker; ///< "CA", "REVOKED" or nothing.
        std::string family;
        std::string fingerprint;

        [[nodiscard]] std::string place() const;
    };
    using Entries = std::vector<Entry>;

    KnownHosts(Settings settings, Environment environment);

    [[nodiscard]] std::string name() const;
    [[nodiscard]] Result<Entries> search(const std::string &name, const Call &call) const;
    [[nodiscard]] Result<std::string> admit(const PublicKey &key, const Asker &ask, const Call &call) const;
    [[nodiscard]] Result<std::string> save(const PublicKey &key) const;

    Settings m_settings;
    Environment m_environment;
    Entries m_entries;
};

/// Returns the machine's name in the known-hosts files.
[[nodiscard]] std::string knownHostName(const Settings &settings);

/// Call this before ssh saves a key: 9.2 joins it to a last line that has no line end, which spoils both.
void endLastKnownHost(const Settings &settings);

// These build the failures, so that libssh2 and the system's ssh report a host key in the same words.
[[nodiscard]] Failure unknownHostKey(const Settings &settings, const std::string &key, bool couldAsk);
[[nodiscard]] Failure declinedHostKey(const Settings &settings);
[[nodiscard]] Failure changedHostKey(const Settings &settings, const std::string &detail, const std::string &removal);
[[nodiscard]] Failure revokedHostKey(const Settings &settings, const std::string &detail);

} // namespace sandpiper::ssh

#pragma once

#include <optional>
#include <string>

namespace sandpiper::ssh {

struct PublicKey
{
    std::string blob; ///< As it is sent.

    /// Returns the key type, such as "ssh-ed25519".
    [[nodiscard]] std::string type() const;

    /// Returns the type as OpenSSH shows it: "ED25519", "ECDSA", "RSA".
    [[nodiscard]] std::string family() const;

    /// Returns the fingerprint in the form "SHA256:…".
    [[nodiscard]] std::string fingerprint() const;

    bool operator==(const PublicKey &) const = default;
};

/// Returns the family of a key type or of a signature algorithm. Empty for certificates, hardware keys and all else.
[[nodiscard]] std::string familyOf(std::string_view algorithm);

/// Returns the public half of an identity file, if it can be had without the passphrase.
[[nodiscard]] std::optional<PublicKey> publicKeyOf(const std::string &identityFile);

} // namespace sandpiper::ssh

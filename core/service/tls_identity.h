#pragma once

#include "core/base/result.h"

#include <optional>

namespace sandpiper::service {

/// A server's certificate and key, as PEM files.
struct TlsIdentity
{
    std::string certificateFile; ///< With any intermediate certificates after the server's own.
    std::string keyFile;

    /// Returns the one in `folder`, which is made and signed by its own key if it is not there yet. It names this
    /// computer, loopback and `host`.
    [[nodiscard]] static Result<TlsIdentity> selfSigned(const std::string &folder, const std::string &host);

    /// Returns the digest of the public key, as curl's --pinnedpubkey takes it.
    [[nodiscard]] Result<std::string> pin() const;
};

/// What the user has said of TLS.
struct TlsChoice
{
    TlsIdentity files;
    bool isSelfSigned = false;

    /// Returns nullopt for plain HTTP.
    [[nodiscard]] Result<std::optional<TlsIdentity>> identity(const std::string &dataFolder,
                                                              const std::string &host) const;
};

} // namespace sandpiper::service

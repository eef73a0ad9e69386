#pragma once

#include "core/service/tls_identity.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {

/// Adds the options by which a server gets TLS of its own, and returns them.
inline std::vector<CLI::Option *> addTlsOptions(CLI::App &parser, service::TlsChoice &choice)
{
    CLI::Option *certificate =
        parser.add_option("--tls-cert", choice.files.certificateFile,
                          "Use TLS with this PEM certificate, which is read again when it changes");
    CLI::Option *key = parser.add_option("--tls-key", choice.files.keyFile, "Its key")->needs(certificate);
    CLI::Option *own = parser.add_flag("--tls", choice.isSelfSigned, "Use TLS with a certificate of its own making");
    certificate->needs(key)->excludes(own);
    return {certificate, key, own};
}

} // namespace sandpiper::cli

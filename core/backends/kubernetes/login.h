#pragma once

#include "core/backends/kubernetes/kubeconfig.h"
#include "core/transport/http/http.h"

namespace sandpiper::kubernetes {

/// Holds everything that is needed to send a request to one namespace of a cluster.
struct Login
{
    HttpClient http;
    std::string prefix; ///< The path in the server's address.
    std::string space;
    std::vector<std::string> headers;
    std::string secret; ///< To be kept out of what is shown.
    bool isUnverified = false;
    Timestamp renewAt;

    /// Is given all that a credential plugin has said to the user so far, such as a device code.
    using Listener = std::function<void(const std::string &words)>;

    /// Logs in to the context's cluster, running its credential plugin if it has one.
    [[nodiscard]] static Result<Login> to(const Context &context, const Environment &environment,
                                          const Listener &listener, const Call &call);
};

/// Returns what a plugin said, for an error. That has little room, so a long address is cut to keep what follows it.
[[nodiscard]] std::string pluginWordsInBrief(const std::string &words);

} // namespace sandpiper::kubernetes

#pragma once

#include "core/base/system/descriptor.h"
#include "core/model/sessions/profile.h"
#include "core/policy/allowlist.h"

namespace sandpiper {

/// An HTTP proxy that is a sandbox's only way out, and lets it reach only what its profile gives it.
class Proxy
{
public:
    static constexpr int maxConnections = 128;

    /// Is called for each requested connection, from any thread. A refusal is a failure of the kind Denied.
    using Observer = std::function<void(const Destination &destination, const Result<void> &outcome)>;

    Proxy(NetworkAccess access, Observer witness);

    /// Serves connections, and returns only if the socket cannot accept any.
    void serve(const Descriptor &listener) const;

private:
    [[nodiscard]] Result<void> answer(const Descriptor &client) const;
    [[nodiscard]] Result<Descriptor> connectIfAllowed(const Destination &destination) const;

    NetworkAccess m_access;
    Observer m_witness;
};

} // namespace sandpiper

#pragma once

#include "core/review/review.h"

namespace sandpiper {

/// Fills in what a fork takes over from its source unless the spec says otherwise: a name, and the image or runtime
/// where the host can use it. Does no I/O.
[[nodiscard]] SandboxSpec specOfFork(SandboxSpec spec, const SessionInfo &source, const HostHandle &host);

struct Fork
{
    NewSession made;
    std::vector<Omission> omissions;
};

/// Makes a sandbox on `host` with the files of one state of the source, which is only read. The fork's review starts
/// where the source's does. If this fails, no sandbox is left.
[[nodiscard]] Result<Fork> forkSession(const std::shared_ptr<SessionHandle> &source, const Version &state,
                                       HostHandle &host, const SandboxSpec &spec, const Call &call);

} // namespace sandpiper

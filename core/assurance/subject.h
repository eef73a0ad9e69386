#pragma once

#include "core/assurance/finding.h"
#include "core/assurance/kernel_view.h"
#include "core/assurance/listener.h"
#include "core/gate/session_handle.h"
#include "core/model/sessions/examination.h"

namespace sandpiper {

/// An outcome with its evidence. A failure to get one means that the property was not checked.
using Verdict = Result<std::pair<Finding::Outcome, std::string>>;

[[nodiscard]] inline Verdict passIf(bool holds, std::string evidence)
{
    return std::pair(holds ? Finding::Pass : Finding::Fail, std::move(evidence));
}

/// A sandbox under examination. Nothing is ever run in it: probes run in the probe sandbox.
struct Subject
{
    struct Reply
    {
        CommandOutcome outcome;
        std::string output;
    };

    SessionHandle &session;
    Declaration declared;
    const Listener &allowed; ///< The only entry on the probe sandbox's allowlist, if it has one.
    Result<std::shared_ptr<SessionHandle>> probeSandbox;
    Result<KernelView> kernel; ///< The sandbox's own view if this computer can see it, else the probe sandbox's.
    Call call;

    [[nodiscard]] Result<Reply> probe(const std::string &purpose, const std::string &script,
                                      Milliseconds timeout = 10s) const;

    /// Describes, in sentences, the exposures of this kind in the sandbox's settings.
    [[nodiscard]] std::vector<std::string> exposedBy(Exposure::Kind kind) const;

    /// Returns `evidence` with a note on where the kernel's data came from.
    [[nodiscard]] std::string seen(const std::string &evidence) const;
};

} // namespace sandpiper

#pragma once

#include "core/model/hosts/images.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper {

/// Something on a host that nobody seems to need any more.
struct Leftover
{
    enum Kind { Orphan, Probe, Stopped, SupersededImage, Folder, Closed };

    Kind kind = Orphan;
    std::string id;
    std::string name; ///< Untrusted.
    std::string reason;
    std::string loss; ///< What removing it destroys.
    std::optional<std::uint64_t> bytes;
    std::optional<SessionInfo> session; ///< Set if the leftover is a session.

    /// Returns the kind's name in JSON, such as "superseded-image".
    [[nodiscard]] std::string_view kindName() const;

    /// Returns the action that removes the session. Sandpiper's own sessions go with their volumes, which nothing else
    /// would ever remove.
    [[nodiscard]] Ability removal() const;
};

struct CleaningRules
{
    Milliseconds stoppedFor = 7 * 24h;
    Milliseconds grace = 10min;    ///< Anything of Sandpiper's own that is younger may still be in use.
    std::vector<Runtime> runtimes; ///< An image that is built as one of these is not superseded.
    bool measuresDisk = true;
};

/// Returns the session as a leftover if it is a probe sandbox that was never removed, or an agent's sandbox that has
/// long been stopped.
[[nodiscard]] std::optional<Leftover> asLeftover(const SessionInfo &session, const CleaningRules &rules);

class Housekeeping
{
public:
    virtual ~Housekeeping() = default;

    [[nodiscard]] virtual Result<std::vector<Leftover>> leftovers(const CleaningRules &rules, const Call &call) = 0;

    /// Removes a leftover that is not a session.
    [[nodiscard]] virtual Result<void> discard(const Leftover &leftover, const Call &call) = 0;
};

} // namespace sandpiper

#pragma once

#include "core/team/identity_survey.h"
#include "core/team/protocol.h"

namespace sandpiper::team {

/// Finds which of this user's hosts are the recorder's, and keeps that in the journal. A match holds until the host's
/// address or its id changes. The recorder is told nothing of the others.
class HostMatcher
{
public:
    explicit HostMatcher(Fleet &fleet)
        : m_fleet(fleet)
    {}

    /// Ends the match of each host whose address has changed, and keeps what was done at the old one from being
    /// reported. It asks no host.
    [[nodiscard]] static Result<void> notePlaces(Fleet &fleet);

    /// Asks the hosts that are due, and uses the answers that have come. With `only`, no other host is asked.
    [[nodiscard]] Result<void> update(const Welcome &welcome, const std::optional<std::set<std::string>> &only);
    /// Waits for the answers, or until the call ends.
    void settle(const Call &call) { m_survey.settle(call); }

private:
    Fleet &m_fleet;
    IdentitySurvey m_survey;
};

} // namespace sandpiper::team

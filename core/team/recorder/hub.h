#pragma once

#include "core/team/identity_survey.h"
#include "core/team/recorder/feed.h"
#include "core/transport/http/message_channel.h"

#include <set>

namespace sandpiper::team {

/// The recorder's end of every console's connection. It reads the fleet's journal and adds the operators' reports to
/// it, and can ask a host for nothing but its identity.
class Hub
{
public:
    static constexpr size_t maxConnectionsPerOperator = 8;

    Hub(Fleet &fleet, Feed &feed);

    /// Talks to one console until the connection ends. `version` is that of the protocol which it asked for.
    void serve(MessageChannel &channel, const std::string &token, const std::string &version, const Call &call);

    [[nodiscard]] size_t connections() const;

private:
    [[nodiscard]] Result<void> admit(MessageChannel &channel, const std::string &token, const std::string &version,
                                     const Call &call);
    [[nodiscard]] Result<void> converse(MessageChannel &channel, const std::string &token, const Operator &who,
                                        const Call &call);
    /// Reads the roster at most once a second, however many connections ask.
    [[nodiscard]] bool isStillListed(const Operator &who);
    [[nodiscard]] Welcome welcomeFor(const Operator &who, Milliseconds maxAge);

    Fleet &m_fleet;
    Feed &m_feed;
    Roster m_roster;
    IdentitySurvey m_survey;

    mutable std::mutex m_mutex;
    std::multiset<std::string> m_connected;

    std::mutex m_rosterMutex;
    std::vector<Operator> m_operators;
    Deadline m_operatorsReadAt;
};

} // namespace sandpiper::team

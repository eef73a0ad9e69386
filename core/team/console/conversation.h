#pragma once

#include "core/base/system/descriptor.h"
#include "core/team/console/fetched_record.h"
#include "core/team/console/host_matcher.h"
#include "core/team/console/membership.h"
#include "core/team/console/outbox.h"

namespace sandpiper::team {

/// Only one process of a user talks to the recorder at a time: the one that holds this lock.
[[nodiscard]] Result<Descriptor> lockFollowing(const Folders &folders, const Call &call);

/// A connection on which the recorder has accepted the token.
struct Greeting
{
    std::unique_ptr<MessageChannel> channel;
    Welcome welcome;

    /// Fails as Denied if trying again soon would not help.
    [[nodiscard]] static Result<Greeting> from(const Destination &destination, const Dialer &dial, Journal &journal,
                                               const Call &call);
};

/// What one connection is for.
struct Errand
{
    /// If set, nothing is fetched, and only these hosts are asked who they are.
    std::optional<std::set<std::string>> onlyReportsOn;
    /// If set, the connection stays until this returns false. Otherwise it ends when both sides are up to date.
    std::function<bool()> goesOn;
    std::function<void(const News &)> stored;
};

/// A console's end of one connection: it matches the hosts, reports what the user has done, and stores the news.
class Conversation
{
public:
    Conversation(Fleet &fleet, const Membership &membership, Greeting greeting, Errand errand);

    [[nodiscard]] Result<void> run(const Call &call);

private:
    [[nodiscard]] Result<void> speak(const Call &call);
    [[nodiscard]] Result<void> listen(const Call &call);
    [[nodiscard]] Result<void> take(const RecorderMessage &message);

    Greeting m_greeting;
    Errand m_errand;
    FetchedRecord m_record;
    Outbox m_outbox;
    HostMatcher m_matcher;

    std::optional<Outbox::Batch> m_unanswered;
    bool m_isFollowing = false;
    bool m_isCurrent = false;
    Deadline m_heardAt;
    Deadline m_nextReport;
};

} // namespace sandpiper::team

#pragma once

#include "core/team/console/follower.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// The window's Dialer, which loads QtWebSockets when it is first called. Call it off the GUI thread.
[[nodiscard]] Result<std::unique_ptr<MessageChannel>> dialWithQt(const team::Destination &destination,
                                                                 const Call &call);

/// Follows the team's recorder on a thread of its own, and tells the GUI thread how that is going.
class TeamLink : public QObject
{
    Q_OBJECT

public:
    explicit TeamLink(LiveFleet &live);
    ~TeamLink() override;

    /// Returns nullopt if the user follows no team's recorder.
    [[nodiscard]] const std::optional<team::LinkStatus> &status() const { return m_status; }
    /// Returns what is missing from the record, and why. It is empty while nothing is.
    [[nodiscard]] QString shortfall() const;

    void reconnect();

Q_SIGNALS:
    void statusUpdated();

private:
    void start();

    LiveFleet &m_live;
    std::optional<team::LinkStatus> m_status;
    Mailbox m_mailbox;
    std::optional<team::Follower> m_follower;
};

} // namespace sandpiper

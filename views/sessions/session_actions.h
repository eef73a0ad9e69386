#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"

class QMenu;

namespace sandpiper {

/// Starts, stops and removes sessions for a page. One harmless change is made at once and reported in the banner;
/// anything destructive, and anything in bulk, is previewed first.
class SessionActions : public QObject
{
    Q_OBJECT

public:
    SessionActions(LiveFleet &live, Banner *report, QWidget *page);

    /// Returns a sample of a large selection that is enough to tell which actions apply.
    [[nodiscard]] static std::vector<SessionKey> oneOfEachKind(const std::vector<const SessionRow *> &rows);

    /// Returns whether the action gets a button. For a container, purging is a choice made while removing.
    [[nodiscard]] bool isOffered(Ability action, const std::vector<SessionKey> &keys) const;

    /// Returns the action's title, with an ellipsis if it asks first.
    [[nodiscard]] QString title(Ability action, const std::vector<SessionKey> &keys) const;

    /// Returns why the action is unavailable, or an empty string if at least one of the sessions supports it.
    [[nodiscard]] QString whyNot(Ability action, const std::vector<SessionKey> &keys) const;

    enum class Preview { IfNeeded, Always };
    void perform(Ability action, const std::vector<SessionKey> &keys, Preview preview = Preview::IfNeeded);
    void fillMenu(QMenu &menu, const std::vector<SessionKey> &keys);
    /// Adds what is done in an incident: cutting and restoring the network, and quarantine.
    void addIncidentActions(QMenu &menu, const std::vector<SessionKey> &keys);
    void askToQuarantine(const std::vector<SessionKey> &keys);

private:
    [[nodiscard]] bool needsPreview(Ability action, const std::vector<SessionKey> &keys) const;
    void setNetworkCut(const SessionKey &key, bool isCut);

    LiveFleet &m_live;
    Banner *m_report;
    QWidget *m_page;
    std::list<Job> m_jobs;
};

} // namespace sandpiper

#pragma once

#include "views/workspace/session_page.h"

namespace sandpiper {

/// Waits for one session that is to be opened and that its host has not reported yet.
class SessionFinder : public QObject
{
    Q_OBJECT

public:
    explicit SessionFinder(LiveFleet &live);

    /// Looks for a typed address: HOST/SESSION, by name or id, or only HOST.
    void find(const std::string &address);

    /// Waits for a session that its host has just shown to exist.
    void await(const SessionKey &key, SessionPage::Tab tab);

Q_SIGNALS:
    void found(const sandpiper::SessionKey &key, sandpiper::SessionPage::Tab tab);

    /// The host is there, and lists no such session.
    void foundRecord(const sandpiper::SessionKey &key, const std::string &name);
    void foundOnlyHost(const std::string &name);
    void failed(const QString &why);

private:
    struct Awaited
    {
        std::string host;
        std::string nameOrId;
        SessionPage::Tab tab = SessionPage::Overview;
        bool isComing = false;
    };

    void look();
    void askHost(const Awaited &wanted);

    LiveFleet &m_live;
    std::optional<Awaited> m_awaited;
    Job m_asking;
};

} // namespace sandpiper

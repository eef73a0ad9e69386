#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"
#include <QPointer>

namespace sandpiper {

/// How the parts of one tab reach their session's files, and what they say when they cannot.
class FileAccess : public QObject
{
    Q_OBJECT

public:
    enum class Need {
        Writing, ///< Adding and replacing files.
        Editing, ///< Also renaming, deleting, and saving in one step.
    };

    FileAccess(LiveFleet &live, SessionKey key, QObject *parent);

    [[nodiscard]] LiveFleet &live() const { return m_live; }
    [[nodiscard]] const SessionKey &key() const { return m_key; }

    [[nodiscard]] FileView view() const { return m_view; }
    void setView(FileView view) { m_view = view; }

    /// A choice of live files does not outlast the run that it was made for.
    void noteSessionChanged();

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> toRead() const;

    /// For its checkpoints, which are here even if the session is gone or out of reach.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> toRecall() const;

    /// Null if it cannot be had; the banner then says why, and offers to wake the session if that would do.
    [[nodiscard]] std::shared_ptr<SessionHandle> toChange(Need need, Banner *banner);

    /// Empty if it can be had, now or after waking.
    [[nodiscard]] QString whyNever(Need need) const;

Q_SIGNALS:
    void wakeRequested();

private:
    struct WakeOffer
    {
        QPointer<Banner> banner;
        int messageId = 0;
        bool saysRunning = false;
    };

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> open(Need need) const;
    [[nodiscard]] bool wakingWouldLift(const Error &error) const;

    LiveFleet &m_live;
    SessionKey m_key;
    FileView m_view = FileView::Passive;
    std::vector<WakeOffer> m_wakeOffers;
};

} // namespace sandpiper

#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"

#include <QPointer>

namespace sandpiper {

/// Gives the parts of one tab access to their session's files, and explains why when access fails.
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
    /// Sets the name that the session goes by once it is gone.
    void setName(std::string name) { m_name = std::move(name); }

    /// Call this when the session changes. A choice of live files lasts only for the run that it was made for.
    void noteSessionChanged();

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> toRead() const;

    /// Returns a handle for reading checkpoints, which are available even if the session is gone or unreachable.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> toRecall() const;

    /// Returns a handle for changing files, or null. The banner then says why, and offers to wake the session if that
    /// would help.
    [[nodiscard]] std::shared_ptr<SessionHandle> toChange(Need need, Banner *banner);

    /// Returns why the need cannot be met, or an empty string if it can be, now or after waking.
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
    std::string m_name;
    FileView m_view = FileView::Passive;
    std::vector<WakeOffer> m_wakeOffers;
};

} // namespace sandpiper

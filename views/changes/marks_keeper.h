#pragma once

#include "core/review/review_store.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// Holds what the reviewer has marked in one session, and saves each change shortly after it is made.
class MarksKeeper : public QObject
{
    Q_OBJECT

public:
    MarksKeeper(LiveFleet &live, const SessionKey &key, QObject *parent);
    ~MarksKeeper() override;

    /// Loads the marks, the first time that it is called.
    void load();

    /// Returns why marks can be neither trusted nor changed, or an empty string once they have been loaded.
    [[nodiscard]] const QString &whyUnusable() const { return m_whyUnusable; }

    [[nodiscard]] const ReviewMarks &marks() const { return m_marks; }
    [[nodiscard]] bool isViewed(const std::string &mark) const { return m_viewed.contains(mark); }
    void edit(const std::function<void(ReviewMarks &)> &change);

Q_SIGNALS:
    void changed();
    /// The reviewer has just marked something as viewed.
    void viewed();
    void failed(const QString &why);

private:
    void take(ReviewMarks marks);
    void save();

    Workers &m_workers;
    Result<ReviewStore> m_store;
    ReviewMarks m_marks;
    std::set<std::string> m_viewed;
    QString m_whyUnusable = tr("The review is still being loaded.");
    bool m_hasStarted = false;
    bool m_isUnsaved = false;
    Job m_job;
};

} // namespace sandpiper

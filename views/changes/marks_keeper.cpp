#include "views/changes/marks_keeper.h"

#include "views/common/words.h"

namespace sandpiper {

MarksKeeper::MarksKeeper(LiveFleet &live, const SessionKey &key, QObject *parent)
    : QObject(parent)
    , m_workers(live.workers())
    , m_store(live.fleet().host(key.host).map(
          [&key](const auto &host) { return ReviewStore(host->checkpointsOf(key.id)); }))
    , m_job(live.workers())
{}

MarksKeeper::~MarksKeeper()
{
    // Destroying the job would drop a save that has not begun.
    if (m_whyUnusable.isEmpty() && (m_isUnsaved || m_job.isRunning()))
        m_workers.post({}, [store = *m_store, marks = m_marks] { ignoreFailure(store.save(marks, {})); });
}

void MarksKeeper::load()
{
    if (std::exchange(m_hasStarted, true))
        return;
    const auto read = [store = m_store](const Call &) { return store.and_then(&ReviewStore::marks); };
    m_job.start({}, read, [this](const Result<ReviewMarks> &marks) {
        m_whyUnusable = problemIn(marks);
        take(marks.value_or(ReviewMarks()));
        if (!marks)
            Q_EMIT failed(m_whyUnusable);
    });
}

void MarksKeeper::edit(const std::function<void(ReviewMarks &)> &change)
{
    ReviewMarks marks = m_marks;
    if (m_whyUnusable.isEmpty())
        change(marks);
    m_isUnsaved |= marks != m_marks;
    const bool viewsMore = !marks.viewed.empty() && !isViewed(marks.viewed.back());
    take(std::move(marks));
    save();
    if (viewsMore)
        Q_EMIT viewed();
}

void MarksKeeper::take(ReviewMarks marks)
{
    m_marks = std::move(marks);
    m_viewed = {m_marks.viewed.begin(), m_marks.viewed.end()};
    Q_EMIT changed();
}

/// One save runs at a time, so that an earlier one cannot overtake a later.
void MarksKeeper::save()
{
    if (m_job.isRunning() || !std::exchange(m_isUnsaved, false))
        return;
    const auto write = [store = *m_store, marks = m_marks](const Call &call) { return store.save(marks, call); };
    m_job.start({}, write, [this](const Result<void> &saved) {
        if (!saved)
            Q_EMIT failed(tr("Your marks were not saved. %1").arg(shown(saved.error())));
        save();
    });
}

} // namespace sandpiper

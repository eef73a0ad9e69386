#include "core/store/transcript_marks.h"

#include "core/store/journal_reports.h"
#include "core/store/journal_rows.h"

namespace sandpiper {

Result<std::map<std::string, TranscriptMark>> TranscriptMarks::of(const SessionKey &session) const
{
    std::map<std::string, TranscriptMark> marks;
    const auto take = [&marks](const SqlRow &row) {
        const auto size = [&row](int column) { return static_cast<size_t>(row.integer(column).value_or(0)); };
        marks[row.text(0)] = {row.text(1), size(2), row.text(3), size(4)};
    };
    SP_TRY(m_journal.read([&](Database &database) -> Result<void> {
        return database.run("SELECT path, stamp, length, digest, resume_at FROM transcripts WHERE session = ?1",
                            {SP_TRY(journal_rows::findSession(database, session))}, take);
    }));
    return marks;
}

Result<void> TranscriptMarks::record(const SessionInfo &session, const std::string &file, const TranscriptMark &mark,
                                     std::span<const ActivityEvent> events) const
{
    return m_journal.write([&](Database &database) -> Result<void> {
        SP_TRY(journal_reports::record(database, events));
        const std::int64_t number = SP_TRY(journal_rows::storeSession(database, session));
        return database.run("INSERT OR REPLACE INTO transcripts VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                            {number, file, mark.stamp, mark.length, mark.digest, mark.resumeAt});
    });
}

} // namespace sandpiper

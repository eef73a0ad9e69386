#pragma once

#include "core/base/units.h"
#include "core/model/files.h"
#include "core/store/transcript_marks.h"
#include "core/transcripts/formats.h"

namespace sandpiper::transcripts {

/// Brings what is new in one session's transcripts into the journal, as the agent's own account.
class TranscriptRecorder
{
public:
    static constexpr std::uint64_t maxFileBytes = 64 * mebibyte;
    static constexpr size_t maxFiles = 200;

    /// `files` are the session's. A database is copied to `scratchFolder` while it is read. `fit` is applied to each
    /// event before it is stored.
    TranscriptRecorder(Journal &journal, SessionInfo session, Files &files, std::string scratchFolder,
                       std::function<ActivityEvent(ActivityEvent)> fit);

    /// Reads the agent's transcripts below `folder`.
    [[nodiscard]] Result<void> record(const KnownAgent &agent, const std::string &folder, const Call &call);

private:
    struct Source
    {
        std::string file;
        std::string stamp;
        std::uint64_t size = 0;
    };

    [[nodiscard]] Result<std::vector<Source>> sourcesIn(TranscriptFormat format, const std::string &folder,
                                                        const Call &call);
    [[nodiscard]] Result<void> recordFile(const KnownAgent &agent, const Source &source, const TranscriptMark &mark,
                                          const Call &call);
    [[nodiscard]] Result<Transcript> readDatabase(const std::string &file, const Call &call);
    [[nodiscard]] std::optional<ActivityEvent> eventOf(const Entry &entry) const;
    [[nodiscard]] ActivityEvent gap(const std::string &file, const std::string &summary, bool mayRecur = false) const;

    TranscriptMarks m_marks;
    SessionInfo m_session;
    Files &m_files;
    std::string m_scratchFolder;
    std::function<ActivityEvent(ActivityEvent)> m_fit;
};

} // namespace sandpiper::transcripts

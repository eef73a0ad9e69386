#pragma once

#include "core/store/journal.h"

#include <map>

namespace sandpiper {

/// How far one transcript has been read.
struct TranscriptMark
{
    std::string stamp; ///< Its size and times, which show without reading it whether it has changed.
    size_t length = 0;
    std::string digest;  ///< Of its first `length` bytes, which shows whether they were rewritten.
    size_t resumeAt = 0; ///< Where its latest turn begins.
};

class TranscriptMarks
{
public:
    explicit TranscriptMarks(Journal &journal)
        : m_journal(journal)
    {}

    /// Returns the marks by path.
    [[nodiscard]] Result<std::map<std::string, TranscriptMark>> of(const SessionKey &session) const;
    /// Stores what a transcript said together with its mark, so that a crash neither loses nor repeats anything.
    [[nodiscard]] Result<void> record(const SessionInfo &session, const std::string &file, const TranscriptMark &mark,
                                      std::span<const ActivityEvent> events) const;

private:
    Journal &m_journal;
};

} // namespace sandpiper

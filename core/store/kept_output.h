#pragma once

#include "core/base/units.h"
#include "core/model/sessions/session.h"
#include "core/store/journal.h"

namespace sandpiper {

struct OutputPiece
{
    bool isError = false;
    std::string text;
};

/// The end of what each session's main program has printed, which outlasts the session.
class KeptOutput
{
public:
    static constexpr size_t maxBytes = mebibyte;

    enum class Earlier { Keep, Replace };

    explicit KeptOutput(Journal &journal)
        : m_journal(journal)
    {}

    /// Stores text that is already masked, and drops the oldest beyond the limit.
    [[nodiscard]] Result<void> append(const SessionInfo &session, std::span<const OutputPiece> pieces,
                                      Earlier earlier) const;
    /// Sends what is kept. Fails as NotFound if nothing is.
    [[nodiscard]] Result<void> read(const SessionKey &session, const LogRequest &request) const;

    /// Drops the oldest beyond the limit, of the session with this number. It needs a transaction around it.
    [[nodiscard]] static Result<void> trim(Database &database, std::int64_t session);

private:
    Journal &m_journal;
};

} // namespace sandpiper

#pragma once

#include "core/model/bytes.h"

#include <mutex>
#include <string>

namespace sandpiper {

/// Keeps the end of what a command prints, for the journal. Safe to use from several threads.
class OutputTail
{
public:
    static constexpr size_t maxBytes = 4096;

    /// Returns a sink that passes everything on to `next`, which may be unset. It must not outlive this object.
    [[nodiscard]] ByteSink tap(ByteSink next);
    /// Returns twice as much as is stored, so that a secret that straddles the cut can still be recognised.
    [[nodiscard]] std::string text() const;

private:
    mutable std::mutex m_mutex;
    std::string m_bytes;
};

/// Returns the last whole lines of `output` that fit in `maxBytes`, with secrets masked. Output that is not text gives
/// an empty string.
[[nodiscard]] std::string maskedEndOf(std::string_view output, size_t maxBytes = OutputTail::maxBytes);

} // namespace sandpiper

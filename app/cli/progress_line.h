#pragma once

#include "core/base/call.h"

namespace sandpiper::cli {

/// Shows on a terminal how many bytes a slow command has moved, and takes the line away at the end.
class ProgressLine
{
public:
    /// `verb` is a word such as "Sent".
    ProgressLine(const Call &call, std::string verb);
    ProgressLine(const ProgressLine &) = delete;
    ~ProgressLine();

    [[nodiscard]] const Call &call() const { return m_call; }

private:
    void show(std::uint64_t bytes);

    Call m_call;
    std::string m_verb;
    std::mutex m_mutex;
    Deadline m_next = Deadline::clock::now() + 1s;
    bool m_isShown = false;
};

} // namespace sandpiper::cli

#pragma once

#include "core/gate/session_handle.h"
#include "core/store/kept_output.h"

#include <array>
#include <atomic>
#include <deque>
#include <mutex>

namespace sandpiper {

/// Copies what a session's main program prints into the journal, masked. Each follower reads from the start of what is
/// kept, and replaces what an earlier one stored, so that nothing is stored twice.
class OutputFollower
{
public:
    explicit OutputFollower(std::shared_ptr<SessionHandle> session);

    /// Reads until the session stops or, without `follows`, what is there now. It then stores the rest.
    void run(bool follows, const Call &call);
    /// Stores the whole lines that have arrived. Safe to call from another thread.
    void store();

    [[nodiscard]] bool hasUnstored() const { return m_hasUnstored; }
    [[nodiscard]] bool hasEnded() const { return m_hasEnded; }

private:
    void take(bool isError, std::string_view bytes);
    [[nodiscard]] std::string masked(std::string text);

    std::shared_ptr<SessionHandle> m_session;
    std::atomic<bool> m_hasUnstored = false;
    std::atomic<bool> m_hasEnded = false;

    std::mutex m_mutex;
    std::array<std::string, 2> m_unfinished; ///< The last line of each stream, which may end in half a secret.
    std::deque<OutputPiece> m_lines;
    size_t m_bytes = 0;

    std::mutex m_storing;
    bool m_hasStored = false;
    bool m_hasLost = false;
    bool m_isInPrivateKey = false;
};

} // namespace sandpiper

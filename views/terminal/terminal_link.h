#pragma once

#include "core/gate/session_handle.h"
#include "views/common/async/byte_feed.h"

namespace sandpiper {

/// Joins a terminal view to a shell in a session. One thread reads and another writes, so neither a flood of output nor
/// a program that does not read can hold up the other, or the window. Destroying the link closes the channel.
class TerminalLink
{
public:
    /// Holds the exit code, nullopt if the connection dropped, or the reason why there is no shell.
    using Ending = Result<std::optional<int>>;
    using Opened = Result<std::unique_ptr<TerminalChannel>>;
    using Opener = std::function<Opened(const Call &call)>;

    TerminalLink(Workers &workers, std::function<void(std::string_view bytes)> show);

    void open(Opener opener, std::function<void(const Ending &)> ended);
    void close() { m_job.cancel(); }
    [[nodiscard]] bool isOpen() const { return m_job.isRunning(); }

    /// Queues bytes for the shell. Returns false, and sends none of them, if too much is already waiting.
    bool send(std::string_view bytes);
    void resize(TerminalSize size);

private:
    struct Outbox;

    static Ending converse(const Opener &opener, Outbox &outbox, const ByteFeed::Inlet &inlet, const Call &call);

    std::shared_ptr<Outbox> m_outbox;
    ByteFeed m_feed;
    Job m_job;
};

} // namespace sandpiper

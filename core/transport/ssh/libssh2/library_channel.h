#pragma once

#include "core/transport/ssh/connection.h"
#include "core/transport/ssh/libssh2/library_session.h"

#include <condition_variable>
#include <deque>
#include <variant>

namespace sandpiper::ssh {

/// The state that a channel's user shares with the thread that owns the session.
class ChannelState
{
public:
    void setStarted(const Result<void> &outcome);
    void setEnded(const Result<int> &outcome);
    void setSize(TerminalSize size);

    [[nodiscard]] Result<void> awaitStart(const Call &call);
    [[nodiscard]] Result<int> awaitEnd(const Call &call);
    [[nodiscard]] std::optional<TerminalSize> takeSize();

private:
    template <typename T>
    [[nodiscard]] Result<T> await(const std::optional<Result<T>> &outcome, const Call &call);

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::optional<Result<void>> m_started;
    std::optional<Result<int>> m_ended;
    std::optional<TerminalSize> m_size;
};

/// Asks for a kind of channel that no server has. The refusal is a sign of life; unlike the answer to libssh2's own
/// keep-alive it is not then kept in memory for ever, and waiting for it makes libssh2 read what else has come.
struct KeepAlive
{
};

/// One channel, from asking for it to closing it, joined to sockets whose other ends its user holds. It never waits.
class LibraryChannel
{
public:
    using Purpose = std::variant<KeepAlive, ProgramRequest, TunnelEnd>;

    LibraryChannel(Purpose purpose, ProgramStreams sockets, std::shared_ptr<ChannelState> news,
                   const Variables &variables);

    /// Returns whether the channel is still starting. libssh2 can start only one channel at a time.
    [[nodiscard]] bool isStarting() const { return m_stage < Stage::Running; }
    [[nodiscard]] bool isDone() const { return m_stage == Stage::Done; }

    /// Does whatever is possible without waiting, and returns whether it did anything. A failure applies to the whole
    /// connection.
    [[nodiscard]] Result<bool> advance(LibrarySession &session, bool maySend, std::span<char> scratch);

    /// interests() returns the input, output and error descriptors for poll(), and notePolled() takes the results.
    [[nodiscard]] std::array<pollfd, 3> interests(bool maySend) const;
    void notePolled(std::span<const pollfd> polled);

    void lose(const Error &why);

private:
    enum class Stage { Opening, AskingForTerminal, Launching, Running, Closing, Done };

    struct Outlet
    {
        Descriptor socket;
        std::string undelivered;
    };

    [[nodiscard]] Result<bool> open(LibrarySession &session);
    [[nodiscard]] Result<bool> launch(LibrarySession &session);
    [[nodiscard]] Result<bool> relay(LibrarySession &session, bool maySend, std::span<char> scratch);
    [[nodiscard]] Result<bool> deliver(LibrarySession &session, int stream, Outlet &outlet, std::span<char> scratch);
    [[nodiscard]] bool forwardInput(std::span<char> scratch);
    void forwardSize();
    [[nodiscard]] int exitCode() const;

    Purpose m_purpose;
    std::shared_ptr<ChannelState> m_news;
    std::deque<Variables::value_type> m_variables; ///< Those yet to be sent.
    LIBSSH2_CHANNEL *m_handle = nullptr;           ///< The session frees it, if this does not get to.
    Stage m_stage = Stage::Opening;
    std::string m_openingData;

    Descriptor m_input;
    std::string m_unsent;
    bool m_inputIsReadable = true;
    bool m_inputHasEnded = false;
    Outlet m_output;
    Outlet m_errors;
    bool m_outputHasEnded = false;
    bool m_isAbandoned = false;
    std::optional<TerminalSize> m_size;
};

} // namespace sandpiper::ssh

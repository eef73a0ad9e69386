#include "core/transport/ssh/libssh2/library_channel.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/transport/ssh/packet_stream.h"

#include <csignal>
#include <cstring>
#include <sys/socket.h>

namespace sandpiper::ssh {
namespace {

struct Opening
{
    std::string_view type;
    std::string data;
    /// How much may be on its way to us: little for a shell, so that Ctrl+C soon shows, and much for transfers from
    /// distant hosts.
    unsigned window = 2 * mebibyte;
};

Opening openingFor(const KeepAlive &)
{
    return {"keepalive@sandpiper"};
}

Opening openingFor(const ProgramRequest &request)
{
    Opening opening{"session"};
    if (request.kind != ProgramRequest::Kind::Command)
        opening.window = request.kind == ProgramRequest::Kind::Shell ? 256 * kibibyte : 8 * mebibyte;
    return opening;
}

Opening openingFor(const TunnelEnd &end)
{
    if (end.port == 0)
        return {"direct-streamlocal@openssh.com", BinaryWriter().string(end.place).string("").uint32(0).bytes()};
    return {"direct-tcpip",
            BinaryWriter().string(end.place).uint32(end.port).string("127.0.0.1").uint32(65535).bytes()};
}

Failure tunnelRefused(const TunnelEnd &end, std::string_view complaint)
{
    if (contains(complaint, "prohibited"))
        return fail(ErrorKind::Denied, "The SSH server does not forward connections to " + printable(end.text()) + ".",
                    {}, "Ask for AllowTcpForwarding and AllowStreamLocalForwarding in its sshd_config.");
    // OpenSSH does not say which it is.
    return fail(ErrorKind::Unreachable, "Nothing is listening at " + printable(end.text()) + " on the SSH host.", {},
                "Check that it runs, that this account may use it, and that sshd_config allows forwarding.");
}

} // namespace

void ChannelState::setStarted(const Result<void> &outcome)
{
    const std::scoped_lock lock(m_mutex);
    m_started = m_started.value_or(outcome);
    m_changed.notify_all();
}

void ChannelState::setEnded(const Result<int> &outcome)
{
    const std::scoped_lock lock(m_mutex);
    m_ended = m_ended.value_or(outcome);
    m_changed.notify_all();
}

void ChannelState::setSize(TerminalSize size)
{
    const std::scoped_lock lock(m_mutex);
    m_size = size;
}

template <typename T>
Result<T> ChannelState::await(const std::optional<Result<T>> &outcome, const Call &call)
{
    std::unique_lock lock(m_mutex);
    while (!m_changed.wait_for(lock, call.stop, Milliseconds(call.pollTimeout()), [&] { return outcome.has_value(); }))
        SP_TRY(call.check());
    return *outcome;
}

Result<void> ChannelState::awaitStart(const Call &call)
{
    return await(m_started, call);
}

Result<int> ChannelState::awaitEnd(const Call &call)
{
    return await(m_ended, call);
}

std::optional<TerminalSize> ChannelState::takeSize()
{
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_size, std::nullopt);
}

LibraryChannel::LibraryChannel(Purpose purpose, ProgramStreams sockets, std::shared_ptr<ChannelState> news,
                               const Variables &variables)
    : m_purpose(std::move(purpose))
    , m_news(std::move(news))
    , m_variables(variables.begin(), variables.end())
    , m_input(std::move(sockets.input))
    , m_output{std::move(sockets.output)}
    , m_errors{std::move(sockets.errors)}
{}

Result<bool> LibraryChannel::advance(LibrarySession &session, bool maySend, std::span<char> scratch)
{
    switch (m_stage) {
    case Stage::Opening:
        return open(session);
    case Stage::AskingForTerminal:
    case Stage::Launching:
        return launch(session);
    case Stage::Running:
        return relay(session, maySend, scratch);
    default:
        break;
    }
    if (m_stage == Stage::Done || libssh2_channel_free(m_handle) == LIBSSH2_ERROR_EAGAIN)
        return false;
    m_stage = Stage::Done;
    return true;
}

Result<bool> LibraryChannel::open(LibrarySession &session)
{
    const Opening opening = std::visit([](const auto &purpose) { return openingFor(purpose); }, m_purpose);
    // libssh2 must be given the same bytes, at the same address, until it has finished.
    if (m_openingData.empty())
        m_openingData = opening.data;
    m_handle = libssh2_channel_open_ex(session.handle(), opening.type.data(), opening.type.size(), opening.window,
                                       LIBSSH2_CHANNEL_PACKET_DEFAULT, m_openingData.data(), m_openingData.size());
    const auto *program = std::get_if<ProgramRequest>(&m_purpose);
    if (!m_handle) {
        const int problem = libssh2_session_last_errno(session.handle());
        if (problem == LIBSSH2_ERROR_EAGAIN)
            return false;
        if (problem != LIBSSH2_ERROR_CHANNEL_FAILURE)
            return session.broken();
        const auto *end = std::get_if<TunnelEnd>(&m_purpose);
        m_news->setStarted(end ? tunnelRefused(*end, session.lastComplaint()) : noRoomForPrograms());
        m_stage = Stage::Done;
        return true;
    }

    if (!m_errors.socket)
        libssh2_channel_handle_extended_data2(m_handle, LIBSSH2_CHANNEL_EXTENDED_DATA_IGNORE);
    if (program) {
        m_stage = program->kind == ProgramRequest::Kind::Shell ? Stage::AskingForTerminal : Stage::Launching;
    } else {
        m_stage = m_output.socket ? Stage::Running : Stage::Closing;
        m_news->setStarted({});
    }
    // Whoever gave up waiting must not have their command run after all.
    if (m_isAbandoned)
        m_stage = Stage::Closing;
    return true;
}

Result<bool> LibraryChannel::launch(LibrarySession &session)
{
    const ProgramRequest &request = std::get<ProgramRequest>(m_purpose);
    // A server refuses the variables that it is not set up to accept, which is no failure.
    for (; request.kind != ProgramRequest::Kind::Sftp && !m_variables.empty(); m_variables.pop_front()) {
        const auto &[name, value] = m_variables.front();
        if (libssh2_channel_setenv_ex(m_handle, name.data(), name.size(), value.data(), value.size())
            == LIBSSH2_ERROR_EAGAIN)
            return false;
    }

    // IUTF8 (RFC 8160), so that Backspace takes back a whole character.
    const std::string modes = BinaryWriter().byte(42).uint32(1).byte(0).bytes();
    int outcome = 0;
    if (m_stage == Stage::AskingForTerminal)
        outcome = libssh2_channel_request_pty_ex(m_handle, terminalType.data(), terminalType.size(), modes.data(),
                                                 modes.size(), request.size.columns, request.size.rows, 0, 0);
    else if (!request.command.empty())
        outcome = libssh2_channel_exec(m_handle, request.command.c_str());
    else if (request.kind == ProgramRequest::Kind::Sftp)
        outcome = libssh2_channel_subsystem(m_handle, "sftp");
    else
        outcome = libssh2_channel_shell(m_handle);

    if (outcome == LIBSSH2_ERROR_EAGAIN)
        return false;
    if (outcome != 0) {
        SP_TRY(session.check());
        const char *what = request.kind == ProgramRequest::Kind::Sftp    ? "SFTP"
                           : request.kind == ProgramRequest::Kind::Shell ? "a terminal"
                                                                         : "commands";
        m_news->setStarted(fail(ErrorKind::Unsupported, std::string("The server does not allow ") + what + "."));
        m_stage = Stage::Closing;
    } else if (m_stage == Stage::AskingForTerminal) {
        m_stage = Stage::Launching;
    } else {
        m_news->setStarted({});
        m_stage = Stage::Running;
    }
    return true;
}

Result<bool> LibraryChannel::relay(LibrarySession &session, bool maySend, std::span<char> scratch)
{
    if (m_isAbandoned) {
        m_stage = Stage::Closing;
        return true;
    }
    forwardSize();
    const bool sent = maySend && forwardInput(scratch);
    const bool gotOutput = SP_TRY(deliver(session, 0, m_output, scratch));
    const bool gotErrors = m_errors.socket && SP_TRY(deliver(session, SSH_EXTENDED_DATA_STDERR, m_errors, scratch));
    if (!m_output.undelivered.empty() || !m_errors.undelivered.empty() || libssh2_channel_eof(m_handle) != 1)
        return sent || gotOutput || gotErrors;

    if (!std::exchange(m_outputHasEnded, true)) {
        shutdown(m_output.socket.get(), SHUT_WR);
        m_errors.socket.close();
    }
    if (libssh2_channel_wait_closed(m_handle) != 0)
        return sent;
    m_news->setEnded(exitCode());
    m_stage = Stage::Closing;
    return true;
}

Result<bool> LibraryChannel::deliver(LibrarySession &session, int stream, Outlet &outlet, std::span<char> scratch)
{
    // What is not read from libssh2 is not made room for, and so a slow reader holds back its own channel alone.
    std::string_view bytes = outlet.undelivered;
    const bool isFresh = bytes.empty();
    if (isFresh) {
        const ssize_t count = libssh2_channel_read_ex(m_handle, stream, scratch.data(), scratch.size());
        if (count == 0 || count == LIBSSH2_ERROR_EAGAIN)
            return false;
        if (count < 0)
            return session.broken();
        bytes = {scratch.data(), static_cast<size_t>(count)};
    }
    const ssize_t written = send(outlet.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    m_isAbandoned = m_isAbandoned || (written < 0 && errno != EAGAIN && errno != EINTR);
    outlet.undelivered = std::string(bytes.substr(std::max<ssize_t>(written, 0)));
    return isFresh || written > 0;
}

bool LibraryChannel::forwardInput(std::span<char> scratch)
{
    if (m_input && m_unsent.empty() && m_inputIsReadable && !m_inputHasEnded) {
        const ssize_t count = recv(m_input.get(), scratch.data(), scratch.size(), MSG_DONTWAIT);
        m_inputIsReadable = count == static_cast<ssize_t>(scratch.size());
        m_inputHasEnded = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
        m_unsent.assign(scratch.data(), std::max<ssize_t>(count, 0));
    }

    size_t sent = 0;
    while (sent < m_unsent.size()) {
        const ssize_t count = libssh2_channel_write(m_handle, m_unsent.data() + sent, m_unsent.size() - sent);
        if (count == 0 || count == LIBSSH2_ERROR_EAGAIN)
            break;
        // The remote side takes no more; reading will tell whether that is all that is wrong.
        sent = count < 0 ? m_unsent.size() : sent + count;
    }
    m_unsent.erase(0, sent);
    if (m_input && m_inputHasEnded && libssh2_channel_send_eof(m_handle) != LIBSSH2_ERROR_EAGAIN)
        m_input.close();
    return sent > 0;
}

void LibraryChannel::forwardSize()
{
    if (!m_size)
        m_size = m_news->takeSize();
    if (m_size && libssh2_channel_request_pty_size(m_handle, m_size->columns, m_size->rows) != LIBSSH2_ERROR_EAGAIN)
        m_size.reset();
}

int LibraryChannel::exitCode() const
{
    char *name = nullptr;
    libssh2_channel_get_exit_signal(m_handle, &name, nullptr, nullptr, nullptr, nullptr, nullptr);
    const std::unique_ptr<char, decltype(&std::free)> owned(name, std::free);
    if (!name)
        return libssh2_channel_get_exit_status(m_handle);
    for (int number = 1; number < SIGRTMIN; ++number) {
        if (const char *known = sigabbrev_np(number); known && std::strcmp(known, name) == 0)
            return 128 + number;
    }
    return 255;
}

std::array<pollfd, 3> LibraryChannel::interests(bool maySend) const
{
    const bool isRunning = m_stage == Stage::Running;
    const bool wantsInput = isRunning && maySend && m_unsent.empty() && !m_inputHasEnded;
    const auto forWriting = [&](const Outlet &outlet) {
        return static_cast<short>(isRunning && !outlet.undelivered.empty() ? POLLOUT : 0);
    };
    // The output is always watched, because its hanging up is how a user lets go of the channel.
    const bool isHeld = m_stage <= Stage::Running && !m_isAbandoned;
    return {pollfd{wantsInput ? m_input.get() : -1, POLLIN, 0},
            pollfd{isHeld ? m_output.socket.get() : -1, forWriting(m_output), 0},
            pollfd{forWriting(m_errors) ? m_errors.socket.get() : -1, POLLOUT, 0}};
}

void LibraryChannel::notePolled(std::span<const pollfd> polled)
{
    m_inputIsReadable = m_inputIsReadable || polled[0].revents != 0;
    m_isAbandoned = m_isAbandoned || (polled[1].revents & (POLLHUP | POLLERR)) != 0;
}

void LibraryChannel::lose(const Error &why)
{
    m_news->setStarted(Failure(why));
    m_news->setEnded(Failure(why));
}

} // namespace sandpiper::ssh

#include "core/keeper/keeper_client.h"

#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/terminal/emulator.h"
#include "core/terminal/selection.h"
#include "core/transport/sockets.h"

#include <algorithm>

namespace sandpiper::keeper {
namespace {

class KeeperChannel final : public TerminalChannel
{
public:
    KeeperChannel(Descriptor socket, const Viewer &viewer)
        : m_socket(std::move(socket))
        , m_viewer(viewer)
    {}

    Result<size_t> read(std::span<char> buffer, const Call &call) override
    {
        while (m_unread.empty() && !m_hasEnded) {
            Message message = SP_TRY(receive(m_socket, call));
            m_hasEnded = message.verb == Verb::Exited;
            if (m_hasEnded)
                m_exitCode = parseInteger<int>(message.text);
            else
                m_unread = std::move(message.text);
        }
        return moveInto(buffer, m_unread);
    }

    Result<void> write(std::string_view bytes, const Call &call) override
    {
        return send(m_socket, Verb::Input, bytes, call);
    }

    Result<void> resize(TerminalSize size, const Call &call) override
    {
        Viewer resized = m_viewer;
        resized.size = size;
        return send(m_socket, Verb::Resize, resized.toText(), call);
    }

    Result<std::optional<int>> close(const Call &) override
    {
        m_socket.close();
        return m_exitCode;
    }

private:
    Descriptor m_socket;
    Viewer m_viewer;
    std::string m_unread;
    bool m_hasEnded = false;
    std::optional<int> m_exitCode;
};

class EndedChannel final : public TerminalChannel
{
public:
    EndedChannel(std::string transcript, std::optional<int> exitCode)
        : m_transcript(std::move(transcript))
        , m_exitCode(exitCode)
    {}

    Result<size_t> read(std::span<char> buffer, const Call &) override
    {
        const size_t count = m_transcript.copy(buffer.data(), buffer.size(), m_read);
        m_read += count;
        return count;
    }

    Result<void> write(std::string_view, const Call &) override { return {}; }
    Result<void> resize(TerminalSize, const Call &) override { return {}; }
    Result<std::optional<int>> close(const Call &) override { return m_exitCode; }

private:
    std::string m_transcript;
    size_t m_read = 0;
    std::optional<int> m_exitCode;
};

Result<Attachment> joinThrough(Descriptor socket, int number, const Viewer &viewer, const Call &call)
{
    SP_TRY(send(socket, Verb::Join, viewer.toText(), call));
    return Attachment{number, std::make_unique<KeeperChannel>(std::move(socket), viewer)};
}

Result<std::string> ask(const Descriptor &socket, Verb verb, const Call &call)
{
    SP_TRY(send(socket, verb, {}, call));
    std::string whole;
    for (Message part; (part = SP_TRY(receive(socket, call))).verb != Verb::Exited;)
        whole += part.text;
    return whole;
}

/// Returns an ended terminal with its last screen, which is empty if the keeper could not save one.
Result<std::pair<KeptTerminal, LastScreen>> loadEnded(const WorkStore &store, int number)
{
    const std::vector<KeptTerminal> terminals = SP_TRY(store.load()).terminals;
    const auto found = std::ranges::find(terminals, number, &KeptTerminal::number);
    if (found == terminals.end())
        return fail(ErrorKind::NotFound, "It has no terminal " + std::to_string(number) + ".");
    Result<LastScreen> screen = store.loadLastScreen(number);
    return std::pair(*found, failedWith(screen, ErrorKind::NotFound) ? LastScreen() : SP_TRY(std::move(screen)));
}

} // namespace

Result<Attachment> start(const Assignment &assignment, const Call &call)
{
    const std::string program = SP_TRY(findHelper("sandpiper-terminal"));
    const Descriptor file = SP_TRY(makeFileInMemory(assignment.toBytes()));
    SocketPair sockets = SP_TRY(makeSocketPair(SocketKind::Messages));
    // The argument is only for whoever reads a list of processes.
    SP_TRY(runInOwnSession({program, assignment.sessionId}, {-1, -1, -1, sockets.theirs.get(), file.get()}));
    sockets.theirs.close();
    const Message started = SP_TRY(receive(sockets.ours, call));
    return joinThrough(std::move(sockets.ours), parseInteger<int>(started.text).value_or(0), assignment.viewer, call);
}

Result<Attachment> join(const WorkStore &store, int number, const Viewer &viewer, const Call &call)
{
    if (Result<Descriptor> socket = store.connect(number))
        return joinThrough(std::move(*socket), number, viewer, call);
    auto [ended, screen] = SP_TRY(loadEnded(store, number));
    return Attachment{number, std::make_unique<EndedChannel>(std::move(screen.transcript), ended.exitCode)};
}

Result<std::string> textOf(const WorkStore &store, int number, Extent extent, const Call &call)
{
    const auto askKeeper = [&](const Descriptor &socket) {
        return ask(socket, extent == Extent::Screen ? Verb::Screen : Verb::Scrollback, call);
    };
    if (Result<std::string> text = store.connect(number).and_then(askKeeper); text || store.connect(number))
        return text;
    const LastScreen screen = SP_TRY(loadEnded(store, number)).second;
    // The transcript ends in a line break, which takes a row.
    terminal::Emulator emulator(screen.size.columns, screen.size.rows + 1, terminal::Scrollback::highestLimit);
    emulator.feed(screen.transcript);
    return extent == Extent::Screen ? visibleTextOf(emulator.screen()) : plainTextOf(emulator.screen());
}

Result<std::string> foregroundProgramOf(const WorkStore &store, int number, const Call &call)
{
    const Result<Descriptor> socket = store.connect(number);
    return socket ? ask(*socket, Verb::Foreground, call) : std::string();
}

Result<void> end(const WorkStore &store, int number, const Call &call)
{
    const Result<Descriptor> socket = store.connect(number);
    const Result<std::string> ended = socket ? ask(*socket, Verb::End, call) : std::string();
    // A keeper that is ending anyway may not answer.
    return failedWith(ended, ErrorKind::Unreachable) ? Result<void>() : ended.map([](const std::string &) {});
}

} // namespace sandpiper::keeper

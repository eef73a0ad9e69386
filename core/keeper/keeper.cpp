#include "core/keeper/keeper.h"

#include "core/terminal/replay.h"
#include "core/terminal/selection.h"
#include "core/transport/sockets.h"

#include <array>
#include <thread>

namespace sandpiper::keeper {

Keeper::Keeper(WorkStore store, KeptTerminal terminal, TerminalChannel &channel, const Viewer &viewer,
               int scrollbackLines)
    : m_store(std::move(store))
    , m_channel(channel)
    , m_terminal(std::move(terminal))
    , m_emulator(viewer.size.columns, viewer.size.rows, scrollbackLines)
{
    m_emulator.setDefaultColours(viewer.foreground, viewer.background);
}

Result<std::optional<int>> Keeper::serve(Descriptor listener, Descriptor starter)
{
    // The starter joins or leaves first, so that it misses nothing of a program that ends at once.
    const auto first = std::make_shared<Client>(Client{std::move(starter)});
    if (send(first->socket, Verb::Started, std::to_string(m_terminal.number), {}) && answer(first))
        std::thread(&Keeper::converse, this, first).detach();

    std::thread([this, listener = std::move(listener)] {
        while (Result<Descriptor> socket = acceptConnection(listener, {}))
            std::thread(&Keeper::converse, this, std::make_shared<Client>(Client{std::move(*socket)})).detach();
    }).detach();
    const std::jthread saving(std::bind_front(&Keeper::saveChanges, this));

    const Call reading{.stop = m_hangUp.get_token()};
    std::array<char, Message::maxText> buffer;
    while (const size_t count = m_channel.read(buffer, reading).value_or(0)) {
        std::unique_lock lock(m_mutex);
        takeOutput({buffer.data(), count});
        const std::string replies = m_emulator.takeReplies();
        lock.unlock();
        // A program that asks and does not read must not hold up its own output.
        if (const Call replying = reading.within(100ms); !replies.empty()) {
            if (const auto typing = lockWithin(m_typing, replying))
                ignoreFailure(m_channel.write(replies, replying));
        }
    }
    return m_channel.close(Call().within(10s));
}

void Keeper::finish(const Result<std::optional<int>> &ending)
{
    // The mutex stays locked, because nothing may change once the clients have been told.
    m_mutex.lock();
    const std::optional<int> exitCode = ending.value_or(std::nullopt);
    m_tracker.takeExit(exitCode);
    m_terminal = {m_terminal.number, m_terminal.title, m_terminal.runsAgent, false, exitCode, m_tracker.status()};
    if (m_terminal.runsAgent) {
        m_emulator.resetModes();
        const terminal::Screen &screen = m_emulator.screen();
        ignoreFailure(
            m_store.saveLastScreen(m_terminal.number, {{screen.columns(), screen.rows()}, transcriptOf(screen)}));
        ignoreFailure(m_store.saveTerminal(m_terminal));
    } else {
        m_store.removeTerminal(m_terminal.number);
    }
    for (const SharedClient &client : m_clients) {
        ignoreFailure(!ending && m_hangUp.stop_requested()
                          ? sendFailure(client->socket, ending.error())
                          : send(client->socket, Verb::Exited, exitCode ? std::to_string(*exitCode) : "",
                                 Call().within(clientTimeout)));
    }
}

void Keeper::converse(const SharedClient &client)
{
    while (answer(client))
        continue;
    const std::scoped_lock lock(m_mutex);
    m_clients.remove(client);
}

Result<void> Keeper::answer(const SharedClient &client)
{
    const Message request = SP_TRY(receive(client->socket, {}));
    if (request.verb == Verb::Input)
        return type(*client, request.text);
    if (request.verb == Verb::Screen || request.verb == Verb::Scrollback || request.verb == Verb::Foreground) {
        const Result<std::string> reply = request.verb == Verb::Foreground
                                              ? m_channel.foregroundProgram(Call().within(5s))
                                              : text(request.verb == Verb::Scrollback);
        if (!reply)
            return sendFailure(client->socket, reply.error());
        SP_TRY(send(client->socket, Verb::Output, *reply, {}));
        return send(client->socket, Verb::Exited, {}, {});
    }

    // Output that waits for a file holds the mutex, so the hang-up must not wait for that.
    std::unique_lock lock(m_mutex, std::try_to_lock);
    if (request.verb == Verb::End)
        m_hangUp.request_stop();
    if (!lock)
        lock.lock();
    if (request.verb == Verb::Join || request.verb == Verb::End)
        m_clients.push_back(client);
    if (request.verb == Verb::Join || request.verb == Verb::Resize) {
        client->viewer = Viewer::fromText(request.text);
        fitTo(client->viewer);
    }
    if (request.verb == Verb::Join)
        showPast(client, {});
    else if (request.verb != Verb::Resize && request.verb != Verb::End)
        return sendFailure(client->socket, {ErrorKind::Unsupported, "An older Sandpiper started this terminal."});
    return {};
}

Result<void> Keeper::type(const Client &client, std::string_view bytes)
{
    {
        const std::scoped_lock lock(m_mutex);
        // Of several clients, the one that is being typed in decides the size.
        fitTo(client.viewer);
        m_tracker.takeInput(bytes);
        m_statusChanged.notify_one();
    }
    const std::scoped_lock typing(m_typing);
    // A write that fails means that the program has gone, which the client is about to hear.
    ignoreFailure(m_channel.write(bytes, {.stop = m_hangUp.get_token()}));
    return {};
}

std::string Keeper::text(bool withScrollback) const
{
    const std::scoped_lock lock(m_mutex);
    return withScrollback ? plainTextOf(m_emulator.screen()) : visibleTextOf(m_emulator.screen());
}

/// The status is saved on a thread of its own, and at a limited rate, however often the program changes it.
void Keeper::saveChanges(const std::stop_token &stop)
{
    do {
        std::unique_lock lock(m_mutex);
        const auto hasChanged = [this] { return m_terminal.runsAgent && m_tracker.status() != m_terminal.status; };
        if (!m_statusChanged.wait(lock, stop, hasChanged))
            return;
        m_terminal.status = m_tracker.status();
        const KeptTerminal changed = m_terminal;
        lock.unlock();
        ignoreFailure(m_store.saveTerminal(changed));
    } while (sleepFor(100ms, stop));
}

void Keeper::takeOutput(std::string_view bytes)
{
    for (const SharedClient &client : m_clients) {
        if (client->isFollowing)
            deliver(client, bytes);
    }
    m_emulator.feed(bytes);
    const size_t unfinished = m_emulator.unfinishedBytes();
    if (unfinished <= bytes.size())
        m_unfinished = bytes.substr(bytes.size() - unfinished);
    else if (m_unfinished.size() < Message::maxText)
        m_unfinished += bytes;

    const std::vector<terminal::Signal> signals = m_emulator.takeSignals();
    for (const terminal::Signal &signal : signals)
        m_tracker.takeSignal(signal);
    if (!signals.empty())
        m_statusChanged.notify_one();
}

void Keeper::fitTo(const Viewer &viewer)
{
    if (viewer.isFile)
        return;
    m_emulator.setDefaultColours(viewer.foreground, viewer.background);
    const auto size = [&screen = m_emulator.screen()] { return TerminalSize{screen.columns(), screen.rows()}; };
    const TerminalSize before = size();
    m_emulator.resize(viewer.size.columns, viewer.size.rows);
    if (size() != before)
        ignoreFailure(m_channel.resize(size(), Call().within(clientTimeout)));
}

void Keeper::showPast(const SharedClient &client, std::string_view first)
{
    client->isFollowing = true;
    const std::string past = client->viewer.isFile ? plainTextOf(m_emulator.screen()) : replayOf(m_emulator);
    deliver(client, std::string(first) + past + m_unfinished);
}

void Keeper::deliver(const SharedClient &client, std::string_view bytes)
{
    // A file must get every byte, so the program waits for it as it would for a pipe.
    const Call call{.stop = m_hangUp.get_token()};
    for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), Message::maxText))) {
        const Result<void> sent = send(client->socket, Verb::Output, bytes.substr(0, Message::maxText),
                                       client->viewer.isFile ? call : call.within(clientTimeout));
        if (sent)
            continue;
        client->isFollowing = false;
        if (!failedWith(sent, ErrorKind::TimedOut))
            return;
        std::thread([this, client] {
            ignoreFailure(waitUntilReady(client->socket.get(), POLLOUT, {}));
            const std::scoped_lock lock(m_mutex);
            // This cancels any sequence that was cut short, resets the terminal and empties its scrollback.
            showPast(client, "\030\033c\033[3J");
        }).detach();
        return;
    }
}

} // namespace sandpiper::keeper

#include "views/terminal/terminal_link.h"

#include "core/base/units.h"

namespace sandpiper {

/// Holds the input that is waiting to go to the shell.
struct TerminalLink::Outbox
{
    static constexpr size_t capacity = 16 * mebibyte;

    std::mutex mutex;
    std::condition_variable_any filled;
    std::string bytes;
    std::optional<TerminalSize> size;

    Result<void> deliverTo(TerminalChannel &channel, const Call &call)
    {
        while (true) {
            std::unique_lock lock(mutex);
            if (!filled.wait(lock, call.stop, [this] { return size || !bytes.empty(); }))
                return {};
            const std::string typed = std::exchange(bytes, {});
            const std::optional<TerminalSize> resized = std::exchange(size, std::nullopt);
            lock.unlock();

            if (resized)
                ignoreFailure(channel.resize(*resized, call));
            if (!typed.empty())
                SP_TRY(channel.write(typed, call));
        }
    }
};

TerminalLink::TerminalLink(Workers &workers, std::function<void(std::string_view)> show)
    : m_outbox(std::make_shared<Outbox>())
    , m_feed(std::move(show))
    , m_job(workers)
{}

void TerminalLink::open(Opener opener, std::function<void(const Ending &)> ended)
{
    m_outbox = std::make_shared<Outbox>();
    m_job.startStream([opener = std::move(opener), outbox = m_outbox,
                       inlet = m_feed.open()](const Call &call) { return converse(opener, *outbox, inlet, call); },
                      [this, ended = std::move(ended)](const Ending &ending) {
                          m_feed.flush();
                          ended(ending);
                      });
}

TerminalLink::Ending TerminalLink::converse(const Opener &opener, Outbox &outbox, const ByteFeed::Inlet &inlet,
                                            const Call &call)
{
    // A shell that is cancelled while it starts could be left running with nothing to close it by. So only one that is
    // slow, as when a password is being asked for, is cancelled.
    std::stop_source giveUp;
    std::jthread watchdog([&giveUp, &call](const std::stop_token &opened) {
        while (sleepFor(2s, opened) && call.check())
            continue;
        if (!opened.stop_requested())
            giveUp.request_stop();
    });
    const std::unique_ptr<TerminalChannel> channel = SP_TRY(opener({.stop = giveUp.get_token()}));
    watchdog = {};
    {
        // A write that fails means that the shell has gone, which the reader finds out too.
        const std::jthread writer(
            [&](const std::stop_token &stop) { ignoreFailure(outbox.deliverTo(*channel, {.stop = stop})); });
        const auto source = [&channel](std::span<char> buffer, const Call &reading) {
            return channel->read(buffer, reading);
        };
        ignoreFailure(pump(source, [&](std::string_view bytes) { return inlet(bytes, call.stop); }, call));
    }
    return channel->close(Call().within(3s)).value_or(std::nullopt);
}

bool TerminalLink::send(std::string_view bytes)
{
    const std::scoped_lock lock(m_outbox->mutex);
    if (m_outbox->bytes.size() + bytes.size() > Outbox::capacity)
        return false;
    m_outbox->bytes.append(bytes);
    m_outbox->filled.notify_one();
    return true;
}

void TerminalLink::resize(TerminalSize size)
{
    const std::scoped_lock lock(m_outbox->mutex);
    m_outbox->size = size;
    m_outbox->filled.notify_one();
}

} // namespace sandpiper

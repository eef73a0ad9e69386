#include "views/common/byte_feed.h"

#include "core/base/units.h"

namespace sandpiper {
namespace {

// Small, because what waits here is still shown after Ctrl+C.
constexpr size_t feedCapacity = 128 * kibibyte;
constexpr size_t feedSlice = 16 * kibibyte;
constexpr Milliseconds feedTurn = 8ms;

} // namespace

struct ByteFeed::Buffer
{
    std::mutex mutex;
    std::condition_variable_any hasRoom;
    std::string bytes;
};

ByteFeed::ByteFeed(std::function<void(std::string_view)> consume)
    : m_consume(std::move(consume))
    , m_buffer(std::make_shared<Buffer>())
{
    m_resume.setSingleShot(true);
    m_resume.callOnTimeout([this] { drain(Deadline::clock::now() + feedTurn); });
}

ByteFeed::~ByteFeed()
{
    m_mailbox.close();
}

ByteFeed::Inlet ByteFeed::open()
{
    m_mailbox.close();
    m_mailbox = {};
    m_buffer = std::make_shared<Buffer>();
    return [this, buffer = m_buffer, mailbox = m_mailbox](std::string_view bytes,
                                                          const std::stop_token &stop) -> Result<void> {
        std::unique_lock lock(buffer->mutex);
        if (!buffer->hasRoom.wait(lock, stop, [&buffer] { return buffer->bytes.size() < feedCapacity; }))
            return Call{.stop = stop}.check();
        if (buffer->bytes.empty())
            mailbox.post([this] { m_resume.start(0); });
        buffer->bytes.append(bytes);
        return {};
    };
}

void ByteFeed::flush()
{
    drain(Deadline::max());
}

void ByteFeed::drain(Deadline until)
{
    while (Deadline::clock::now() < until) {
        std::unique_lock lock(m_buffer->mutex);
        const std::string slice = m_buffer->bytes.substr(0, feedSlice);
        m_buffer->bytes.erase(0, slice.size());
        lock.unlock();
        if (slice.empty())
            return;
        m_buffer->hasRoom.notify_one();
        m_consume(slice);
    }
    m_resume.start(0);
}

} // namespace sandpiper

#include "views/common/async/byte_feed.h"

#include "core/base/units.h"

namespace sandpiper {
namespace {

// This is small, because what waits here is still shown after Ctrl+C.
constexpr size_t feedCapacity = 64 * kibibyte;
// This is small too, because five bytes can ask for a whole screen to be filled.
constexpr size_t feedSlice = kibibyte;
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
    m_unconsumed = {};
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
        if (m_unconsumed.empty()) {
            const std::scoped_lock lock(m_buffer->mutex);
            m_taken.clear();
            m_taken.swap(m_buffer->bytes);
            m_unconsumed = m_taken;
            m_buffer->hasRoom.notify_one();
        }
        const std::string_view slice = m_unconsumed.substr(0, feedSlice);
        if (slice.empty())
            return;
        m_unconsumed.remove_prefix(slice.size());
        m_consume(slice);
    }
    m_resume.start(0);
}

} // namespace sandpiper

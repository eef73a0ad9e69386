#pragma once

#include "core/model/bytes.h"
#include "views/common/async/job.h"

#include <QTimer>

namespace sandpiper {

/// Carries a stream from a worker to the GUI thread without losing a byte or starving the window: a full buffer makes
/// the worker wait, and the GUI thread takes what it can in a few milliseconds before it lets other events in.
class ByteFeed
{
public:
    explicit ByteFeed(std::function<void(std::string_view bytes)> consume);
    ByteFeed(const ByteFeed &) = delete;
    ~ByteFeed();

    /// The sink for one stream. It may outlive the feed. `stop` ends its waiting.
    using Inlet = std::function<Result<void>(std::string_view bytes, const std::stop_token &stop)>;

    /// Begins a new stream, dropping whatever is left of the last.
    [[nodiscard]] Inlet open();

    /// Consumes all that has arrived, for when the stream has ended.
    void flush();

private:
    struct Buffer;

    void drain(Deadline until);

    std::function<void(std::string_view)> m_consume;
    std::shared_ptr<Buffer> m_buffer;
    std::string m_taken;
    std::string_view m_unconsumed; ///< The rest of m_taken.
    Mailbox m_mailbox;
    QTimer m_resume;
};

} // namespace sandpiper

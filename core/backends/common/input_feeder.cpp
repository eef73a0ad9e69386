#include "core/backends/common/input_feeder.h"

namespace sandpiper {

InputFeeder::InputFeeder(ByteSource source, Writer write, std::function<void()> close, const Call &call)
{
    if (!source) {
        close();
        return;
    }
    m_thread = std::jthread([this, source = std::move(source), write = std::move(write), close = std::move(close),
                             progress = call.progress](const std::stop_token &stop) {
        const Call feeding{.stop = stop, .progress = progress};
        bool commandStoppedReading = false;
        const auto forward = [&](std::string_view bytes) {
            Result<void> written = write(bytes, feeding);
            commandStoppedReading = !written;
            return written;
        };
        const Result<void> fed = pump(source, forward, feeding);
        if (!commandStoppedReading && !stop.stop_requested())
            m_outcome = fed;
        close();
    });
}

Result<void> InputFeeder::finish()
{
    m_thread = {};
    return m_outcome;
}

} // namespace sandpiper

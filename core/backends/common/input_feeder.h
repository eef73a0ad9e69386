#pragma once

#include "core/model/bytes.h"

#include <optional>
#include <thread>

namespace sandpiper {

/// Moves a command's input on a thread of its own, so that neither input nor output can hold the other up.
class InputFeeder
{
public:
    using Writer = std::function<Result<void>(std::string_view bytes, const Call &call)>;

    /// `close` is called when there is no more to write, for any reason.
    InputFeeder(ByteSource source, Writer write, std::function<void()> close, const Call &call);

    /// Stops feeding. Fails if the source did; a command that stopped reading is no failure.
    [[nodiscard]] Result<void> finish();

private:
    Result<void> m_outcome;
    std::jthread m_thread;
};

} // namespace sandpiper

#pragma once

#include "core/base/call.h"

#include <optional>

namespace sandpiper {

struct Message
{
    std::string bytes;
    bool isText = false;
};

/// One end of a WebSocket. One thread may receive while others send.
class MessageChannel
{
public:
    virtual ~MessageChannel() = default;

    /// Returns the next message, or nullopt once the other end has closed the connection. A call that times out can be
    /// repeated.
    [[nodiscard]] virtual Result<std::optional<Message>> receive(const Call &call) = 0;
    [[nodiscard]] virtual Result<void> send(const Message &message, const Call &call) = 0;
};

} // namespace sandpiper

#pragma once

#include "core/transport/http/http.h"
#include "core/transport/http/message_channel.h"

namespace sandpiper {

struct WebSocketOpening
{
    int status = 0;
    std::string refusal;                     ///< The start of the body, if the upgrade was refused.
    std::unique_ptr<MessageChannel> channel; ///< Null if the upgrade was refused.
};

/// Opens a WebSocket by the same way as the client's other requests: through its proxy, tunnel and TLS. A message is at
/// most 16 MiB. A ping every `pingInterval` keeps proxies from closing a quiet connection.
[[nodiscard]] Result<WebSocketOpening> openWebSocket(const HttpClient &client, const HttpRequest &request,
                                                     const Call &call, Milliseconds pingInterval = 20s);

} // namespace sandpiper

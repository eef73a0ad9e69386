#pragma once

#include "core/transport/http.h"
#include "core/transport/message_channel.h"

namespace sandpiper {

struct WebSocketOpening
{
    int status = 0;
    std::string refusal;                     ///< The start of the body, if it was not taken up.
    std::unique_ptr<MessageChannel> channel; ///< Null then.
};

/// It goes the way of the client's other requests: through its proxy, tunnel and TLS. A message is at most 16 MiB.
[[nodiscard]] Result<WebSocketOpening> openWebSocket(const HttpClient &client, HttpRequest request, const Call &call);

/// The client's end, on a stream whose handshake is over.
[[nodiscard]] std::unique_ptr<MessageChannel> webSocketOver(std::unique_ptr<ByteStream> stream);

} // namespace sandpiper

#include "core/team/console/destination.h"

#include "core/transport/http/web_socket.h"

namespace sandpiper::team {

Result<std::unique_ptr<MessageChannel>> dialWithCurl(const Destination &destination, const Call &call)
{
    const HttpRequest request{.target = destination.target, .headers = {"Authorization: Bearer " + destination.token}};
    WebSocketOpening opening = SP_TRY(openWebSocket(HttpClient(destination.endpoint), request, call));
    if (!opening.channel)
        return noRecorderAt(destination, "HTTP status " + std::to_string(opening.status));
    return std::move(opening.channel);
}

} // namespace sandpiper::team

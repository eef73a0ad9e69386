#include "core/team/console/destination.h"

#include "core/transport/http/web_socket.h"

namespace sandpiper::team {

Result<std::unique_ptr<MessageChannel>> dialWithCurl(const Destination &destination, const Call &call)
{
    const HttpRequest request{.target = destination.target, .headers = {"Authorization: Bearer " + destination.token}};
    Result<WebSocketOpening> opened = openWebSocket(HttpClient(destination.endpoint), request, call);
    if (failedWith(opened, ErrorKind::Denied)
        && (destination.endpoint.tls.pin + destination.endpoint.tls.authority).empty())
        opened.error().remedy = "Give its pin with --pin, or the CA certificate that signed it with --ca-file.";
    WebSocketOpening opening = SP_TRY(std::move(opened));
    if (!opening.channel)
        return noRecorderAt(destination, "HTTP status " + std::to_string(opening.status));
    return std::move(opening.channel);
}

} // namespace sandpiper::team

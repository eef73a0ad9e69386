#pragma once

#include "core/transport/http/http.h"
#include "core/transport/http/message_channel.h"

namespace sandpiper::team {

/// Everything that it takes to open a WebSocket to a team's recorder.
struct Destination
{
    HttpEndpoint endpoint;
    bool isLoopback = false;
    std::string target; ///< The path and the query.
    std::string token;
};

/// Opens the connection. The window has a way of its own, and only the thread that has called this uses the result.
using Dialer = std::function<Result<std::unique_ptr<MessageChannel>>(const Destination &, const Call &)>;

/// The Dialer of programs without Qt.
[[nodiscard]] Result<std::unique_ptr<MessageChannel>> dialWithCurl(const Destination &destination, const Call &call);

/// Returns the failure for a web server that would not open the WebSocket.
[[nodiscard]] inline Failure noRecorderAt(const Destination &destination, std::string detail)
{
    return fail(ErrorKind::Unreachable, "No team's recorder answered at " + destination.endpoint.origin + ".",
                std::move(detail), "Check the address, and that any proxy in front of it passes WebSockets on.");
}

} // namespace sandpiper::team

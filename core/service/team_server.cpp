#include "core/service/team_server.h"

#include "core/base/log.h"
#include "core/base/text.h"

namespace sandpiper::service {

Result<std::unique_ptr<TeamServer>> TeamServer::start(Fleet &fleet, const ListenRequest &request)
{
    const std::string_view place = trimmed(request.place);
    const size_t colon = place.rfind(':');
    const auto port = colon == std::string::npos ? std::nullopt : parseInteger<std::uint16_t>(place.substr(colon + 1));
    if (!port || colon == 0)
        return fail(ErrorKind::Invalid, "“" + printable(place) + "” is not ADDRESS:PORT.", {},
                    "Write it like 127.0.0.1:8443, or 0.0.0.0:8443 for every network.");
    const std::string host(place.starts_with('[') ? place.substr(1, colon - 2) : place.substr(0, colon));

    SP_TRY(team::Roster(fleet.folders().settings).load());
    const std::optional<TlsIdentity> tls = SP_TRY(request.tls.identity(fleet.folders().data, host));
    std::unique_ptr<WebServer> server =
        SP_TRY(WebServer::listen(host, *port, {.connections = maxConnections, .controlThreads = 4}, tls));
    if (!tls && !server->isOnLoopback() && !request.isBehindProxy)
        return fail(ErrorKind::Invalid, "Without TLS, others on the network could read the tokens and the record.", {},
                    "Add --tls, or --tls-cert and --tls-key. If a proxy with TLS is in front, add --behind-proxy.");
    std::string pin = tls ? SP_TRY(tls->pin()) : "";
    std::unique_ptr<team::Feed> feed = SP_TRY(team::Feed::start(fleet.folders().data));
    return std::make_unique<TeamServer>(fleet, std::move(feed), std::move(server), std::move(pin));
}

TeamServer::TeamServer(Fleet &fleet, std::unique_ptr<team::Feed> feed, std::unique_ptr<WebServer> server,
                       std::string pin)
    : m_roster(fleet.folders().settings)
    , m_feed(std::move(feed))
    , m_hub(fleet, *m_feed)
    , m_server(std::move(server))
    , m_address(m_server->address())
    , m_pin(std::move(pin))
    , m_thread(
          [this](const std::stop_token &stop) { m_server->serve(std::bind_front(&TeamServer::admit, this), stop); })
{}

Admission TeamServer::admit(const WebRequest &head)
{
    const WebReply noBody = problemReply(413, "This request takes no body.");
    if (head.path != "/metrics" && head.path != team::followPath)
        return {problemReply(
            404, "This is a Sandpiper team's recorder. It serves /metrics, and the consoles that follow it.")};
    if (head.method != "GET")
        return {problemReply(405, "Only GET is served here.")};
    if (head.path == "/metrics")
        return {noBody, std::bind_front(&TeamServer::answerScrape, this), Lane::Control};
    if (!head.wantsWebSocket)
        return {problemReply(426, "A console follows the record over a WebSocket.")};

    // A refusal comes as the first message, because not every client can read the body of a failed handshake.
    return {noBody, [this](WebRequest &request) {
                return WebReply{.talk = [this, token = request.bearerToken, version = request.query["version"]](
                                            MessageChannel &channel, const Call &call) {
                    m_hub.serve(channel, token, version, call);
                }};
            }};
}

WebReply TeamServer::answerScrape(const WebRequest &request) const
{
    const Result<team::Operator> reader = m_roster.find(request.bearerToken);
    if (failedWith(reader, ErrorKind::Denied))
        return problemReply(401, "This needs an operator's token, as “Authorization: Bearer TOKEN”.");
    if (!reader) {
        log::warning("The metrics were not served: " + reader.error().text());
        return problemReply(500, "The list of operators cannot be read.");
    }
    return {200, m_metrics.text(*reader, m_hub.connections()), team::Metrics::contentType};
}

} // namespace sandpiper::service

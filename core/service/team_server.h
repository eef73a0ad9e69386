#pragma once

#include "core/service/tls_identity.h"
#include "core/service/web/web_server.h"
#include "core/team/recorder/hub.h"
#include "core/team/recorder/metrics.h"

namespace sandpiper::service {

struct ListenRequest
{
    std::string place; ///< ADDRESS:PORT.
    TlsChoice tls;
    bool isBehindProxy = false;
};

/// The web server of a team's recorder, which serves its record and its metrics for as long as it lives. It has no
/// route that changes a host.
class TeamServer
{
public:
    static constexpr size_t maxConnections = 256;

    [[nodiscard]] static Result<std::unique_ptr<TeamServer>> start(Fleet &fleet, const ListenRequest &request);
    TeamServer(Fleet &fleet, std::unique_ptr<team::Feed> feed, std::unique_ptr<WebServer> server, std::string pin);

    [[nodiscard]] std::string address() const { return m_address; }
    /// Returns an empty string without TLS.
    [[nodiscard]] const std::string &pin() const { return m_pin; }
    [[nodiscard]] team::Metrics &metrics() { return m_metrics; }

private:
    [[nodiscard]] Admission admit(const WebRequest &head);
    [[nodiscard]] WebReply answerScrape(const WebRequest &request) const;

    team::Roster m_roster;
    team::Metrics m_metrics;
    std::unique_ptr<team::Feed> m_feed;
    team::Hub m_hub;
    std::unique_ptr<WebServer> m_server;
    std::string m_address;
    std::string m_pin;
    std::jthread m_thread;
};

} // namespace sandpiper::service

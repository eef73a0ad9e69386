#pragma once

#include "core/base/clock.h"
#include "core/base/formats/json.h"
#include "core/base/system/environment.h"
#include "core/model/hosts/diagnosis.h"
#include "core/transport/http/http.h"

#include <mutex>

namespace sandpiper::engine {

struct EngineVersion
{
    std::string description;
    int api = 0; ///< The minor version that we speak to it: 41 for 1.41.
    bool isPodman = false;
};

/// Speaks the Docker Engine API, as Docker and Podman serve it, in a version that both sides know.
/// Targets are given without the version: "/containers/json". An answer with an error status is a failure.
class EngineClient
{
public:
    /// The timeout for an ordinary request.
    static constexpr Milliseconds requestTimeout = 15s;

    /// `environment` decides what advice can be given when the engine is out of reach.
    explicit EngineClient(HttpEndpoint endpoint, Environment environment = {});

    [[nodiscard]] Diagnosis diagnose(Error error) const;

    [[nodiscard]] const std::string &socketFile() const { return m_http.endpoint().unixSocket; }
    [[nodiscard]] bool isOnThisComputer() const { return !socketFile().empty(); }

    [[nodiscard]] bool isUnverified() const { return m_http.endpoint().tls.skipsVerification; }
    /// Returns whether nobody between here and the engine can read a request.
    [[nodiscard]] bool isPrivate() const;
    /// Returns its address as the docker command has it, or an empty string behind SSH.
    [[nodiscard]] std::string url() const;
    [[nodiscard]] const Environment &environment() const { return m_environment; }

    /// Negotiates the version again, because the engine may have been upgraded. Also returns the time by the engine's
    /// clock.
    [[nodiscard]] Result<Timestamp> ping(const Call &call);
    [[nodiscard]] Result<EngineVersion> version(const Call &call);

    /// Sends a GET request. An empty response is returned as null.
    [[nodiscard]] Result<Json> get(const std::string &target, const Call &call);
    [[nodiscard]] Result<Json> post(const std::string &target, const Json &body, const Call &call);

    /// Sends a request with no timeout but that of `call`, for requests that may legitimately take long.
    [[nodiscard]] Result<Json> send(HttpRequest request, const Call &call);

    /// Prepares a request without sending it. Call accept() before reading.
    [[nodiscard]] Result<std::unique_ptr<HttpExchange>> begin(HttpRequest request, const Call &call);
    [[nodiscard]] Result<void> accept(HttpExchange &exchange, const Call &call) const;

    [[nodiscard]] Result<std::unique_ptr<ByteStream>> upgrade(const std::string &target, const Json &body,
                                                              const Call &call);

private:
    [[nodiscard]] Result<Json> answerOf(HttpExchange &exchange, const Call &call) const;
    [[nodiscard]] Failure withAdvice(Error error) const;

    HttpClient m_http;
    Environment m_environment;
    std::mutex m_mutex;
    std::optional<EngineVersion> m_version;
};

} // namespace sandpiper::engine

#pragma once

#include "core/backends/kubernetes/login_attempt.h"
#include "core/transport/http/web_socket.h"

#include <mutex>

namespace sandpiper::kubernetes {

// "{}" in a target stands for the host's namespace.
inline const std::string podsPath = "/api/v1/namespaces/{}/pods";
inline const std::string claimsPath = "/api/v1/namespaces/{}/persistentvolumeclaims";
inline const std::string eventsPath = "/api/v1/namespaces/{}/events";
inline const std::string networkPoliciesPath = "/apis/networking.k8s.io/v1/namespaces/{}/networkpolicies";

/// Sends requests to one cluster's API. It logs in when first used, and again when its credentials expire or are
/// refused. Safe to use from any thread.
class ApiClient
{
public:
    static constexpr Milliseconds requestTimeout = 20s;

    ApiClient(std::string location, std::string kubeconfigFile, Environment environment, Asker tell = {});

    [[nodiscard]] Result<std::shared_ptr<const Login>> login(const Call &call);

    [[nodiscard]] Result<Json> get(const std::string &target, const Call &call);
    [[nodiscard]] Result<Json> send(const std::string &method, const std::string &target, const Json &body,
                                    const Call &call);

    /// Opens a streaming response, and checks its status.
    [[nodiscard]] Result<std::unique_ptr<HttpExchange>> stream(const std::string &target, const Call &call);
    [[nodiscard]] Result<std::unique_ptr<MessageChannel>> connect(const std::string &target,
                                                                  const std::string &protocol, const Call &call);

    /// Passes each item of a list to `take`, page by page, and returns the version from which to watch. `query` is
    /// empty or ends in "&". Fails as Conflict if the list has grown too old between pages.
    [[nodiscard]] Result<std::string> list(const std::string &path, const std::string &query,
                                           const std::function<void(JsonView)> &take, const Call &call);

    // These do no I/O.
    [[nodiscard]] std::string withoutCredentials(std::string text) const;
    [[nodiscard]] bool isUnverified() const;
    void forgetLogin();

private:
    [[nodiscard]] Result<std::unique_ptr<HttpExchange>> begin(const HttpRequest &request, const Call &call);
    [[nodiscard]] std::shared_ptr<const Login> presentLogin() const;
    [[nodiscard]] bool renewAfterRefusal(const std::shared_ptr<const Login> &refused);
    [[nodiscard]] Failure refusal(const std::string &target, const std::string &space, int status,
                                  const std::string &body) const;

    std::string m_location;
    std::string m_kubeconfigFile;
    Environment m_environment;
    Asker m_tell;

    mutable std::mutex m_mutex;
    std::shared_ptr<LoginAttempt> m_attempt;
    std::shared_ptr<const Login> m_login; ///< The last that worked.
    Deadline m_nextRenewal;
};

/// Refuses an object without a name and a uid, since such objects could not be told apart.
[[nodiscard]] Result<void> checkIdentity(JsonView object);

} // namespace sandpiper::kubernetes

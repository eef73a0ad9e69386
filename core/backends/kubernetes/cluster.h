#pragma once

#include "core/backends/kubernetes/api_client.h"
#include "core/backends/kubernetes/label_selector.h"
#include "core/model/hosts/host.h"
#include "core/model/sessions/session_info.h"

#include <atomic>

namespace sandpiper::kubernetes {

// Sandpiper puts these on the objects that it creates. On those objects, `sandboxLabel` holds an id that lasts from one
// pod to the next.
constexpr const char *recipeAnnotation = "sandpiper.recipe";
constexpr const char *sandboxContainer = "sandbox";

/// Holds the state that a Kubernetes host and its sessions share.
struct Cluster
{
    std::string hostName;
    ApiClient api;
    LabelSelector selector;
    std::optional<std::uint64_t> claimSize; ///< Without it a new sandbox's workspace goes with its pod.
    std::string storageClass;
    std::atomic<bool> speaksOldExec = false;
    std::atomic<bool> isVersionKnown = false;

    /// A node's summary covers all its pods, so it is cached briefly and shared among them.
    std::timed_mutex summariesMutex;
    std::map<std::string, std::pair<Deadline, std::shared_ptr<const Json>>> summaries;
    std::atomic<Deadline> nextTryOfMetrics = Deadline();
};

/// Fetches the server's version, such as "v1.34.3", and chooses the exec protocol accordingly.
[[nodiscard]] Result<std::string> learnVersion(Cluster &cluster, const Call &call);
[[nodiscard]] Result<void> learnExecProtocol(Cluster &cluster, const Call &call);

/// Fetches the session's pod. Fails as NotFound if the pod is gone, or another pod has taken its name.
[[nodiscard]] Result<Json> fetchPod(Cluster &cluster, const SessionInfo &session, const Call &call);

} // namespace sandpiper::kubernetes

#pragma once

#include "core/backends/kubernetes/api_client.h"
#include "core/backends/kubernetes/label_selector.h"
#include "core/model/sessions/session_info.h"

#include "core/model/hosts/host.h"
#include <atomic>

namespace sandpiper::kubernetes {

// On what Sandpiper makes. There `sandboxLabel` holds an id, which lasts from one pod to the next.
constexpr const char *recipeAnnotation = "sandpiper.recipe";
constexpr const char *sandboxContainer = "sandbox";

/// What a Kubernetes host and its sessions share.
struct Cluster
{
    std::string hostName;
    ApiClient api;
    LabelSelector selector;
    std::optional<std::uint64_t> claimSize; ///< Without it a new sandbox's workspace goes with its pod.
    std::string storageClass;
    std::atomic<bool> speaksOldExec = false;
    std::atomic<bool> isVersionKnown = false;

    /// A node's summary has all its pods, so one serves them all for a moment.
    std::timed_mutex summariesMutex;
    std::map<std::string, std::pair<Deadline, std::shared_ptr<const Json>>> summaries;
    std::atomic<Deadline> nextTryOfMetrics = Deadline();
};

/// "v1.34.3". It also settles which exec protocol to speak.
[[nodiscard]] Result<std::string> learnVersion(Cluster &cluster, const Call &call);
[[nodiscard]] Result<void> learnExecProtocol(Cluster &cluster, const Call &call);

/// Fails as NotFound if it has gone, or another has its name.
[[nodiscard]] Result<Json> fetchPod(Cluster &cluster, const SessionInfo &session, const Call &call);

} // namespace sandpiper::kubernetes

#pragma once

#include "core/backends/kubernetes/cluster.h"
#include "core/model/activity.h"

namespace sandpiper::kubernetes {

/// A namespace's pods, and the objects that stand for sandboxes without one.
class Inventory
{
public:
    using ByName = std::map<std::string, std::vector<SessionInfo>>;

    /// One kind of object, and how it is read. The first session that `describe` returns gives the name.
    struct Kind
    {
        std::string path;
        std::string query;
        ByName Inventory::*known;
        std::vector<SessionInfo> (*describe)(JsonView object, const Cluster &cluster);
    };
    static const Kind podKind;
    static const Kind claimKind;
    static const Kind sandboxKind;
    static const Kind sandboxClaimKind;

    /// Reads all that the cluster lets it.
    [[nodiscard]] static Result<Inventory> fetch(Cluster &cluster, const Call &call);
    /// Reads only what is needed to describe the sessions of one pod's name.
    [[nodiscard]] static Result<Inventory> fetchNamed(Cluster &cluster, const std::string &name, const Call &call);

    [[nodiscard]] std::vector<SessionInfo> sessions() const;
    [[nodiscard]] std::vector<SessionInfo> sessionsNamed(const std::string &name) const;
    /// Returns the sessions of the Sandbox with this id, under whichever name they are.
    [[nodiscard]] std::vector<SessionInfo> sessionsWithId(const std::string &id) const;

    /// Converts a cluster event to activity. Returns nullopt if its pod is unknown, or is an earlier pod of the same
    /// name.
    [[nodiscard]] std::optional<ActivityEvent> activityOf(JsonView event) const;

    bool hasSandboxKinds = false;
    std::string shortfall; ///< Why some kind is missing, as sentences.

private:
    void add(const Kind &kind, JsonView object, const Cluster &cluster);
    [[nodiscard]] Result<void> addAll(const Kind &kind, Cluster &cluster, const Call &call);
    [[nodiscard]] Result<void> addSandboxes(Cluster &cluster, const Call &call);

    ByName m_pods;
    ByName m_claims;
    ByName m_sandboxes;
    ByName m_sandboxClaims;
};

} // namespace sandpiper::kubernetes

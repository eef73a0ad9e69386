#pragma once

#include "core/model/approval.h"
#include "core/model/sessions/session_info.h"

namespace sandpiper {

/// The session that a grant is for. A later one with the same name or id is another.
struct Grantee
{
    SessionKey key;
    std::optional<Timestamp> createdAt;
    bool hasOwnClock = false; ///< Its times come from a service, and move a little with each reading of that clock.

    [[nodiscard]] static Grantee of(const SessionInfo &session);
};

/// Stores grants, which are what people have allowed beyond one call, in a file for each session. Safe to use from any
/// thread and process. Making one does no I/O.
class GrantStore
{
public:
    static constexpr size_t maxPerSession = 200;
    static constexpr size_t maxTargetBytes = 500;

    /// Counted from the last grant that was added for a session.
    static constexpr std::chrono::days lifetime{30};

    explicit GrantStore(const std::string &dataFolder);

    [[nodiscard]] Result<std::vector<Grant>> of(const Grantee &grantee) const;
    [[nodiscard]] Result<std::vector<Grant>> all() const;

    /// Stores the grants, and assigns each an id.
    [[nodiscard]] Result<void> add(const Grantee &grantee, std::vector<Grant> grants, const Call &call) const;
    [[nodiscard]] Result<void> revoke(const std::string &id, const Call &call) const;

private:
    [[nodiscard]] std::string fileOf(const Grantee &grantee) const;
    [[nodiscard]] Result<std::vector<std::string>> files() const;

    std::string m_folder;
};

} // namespace sandpiper

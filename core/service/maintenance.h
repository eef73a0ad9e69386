#pragma once

#include "core/service/parts.h"

#include <thread>

namespace sandpiper::service {

/// Does a service's background work for as long as this object lives: it prepares images, detects dead sandboxes,
/// follows the overrides file, and removes what has expired.
class Maintenance
{
public:
    using Note = std::function<void(const std::string &)>;

    /// Applies the overrides file before it returns.
    Maintenance(Parts &parts, Note note);

private:
    void prewarm(const Call &call);
    void keepUp(const Call &call);
    void followOverrides();
    [[nodiscard]] Result<void> sweepWorkspaces(const Call &call);
    [[nodiscard]] Result<void> sweepClosed(const Call &call);

    Parts &m_parts;
    Note m_note;
    std::optional<Result<Json>> m_overrides; ///< As last read.
    std::jthread m_prewarming;
    std::jthread m_keepingUp;
};

} // namespace sandpiper::service

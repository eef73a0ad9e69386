#pragma once

#include "core/model/sessions/session_info.h"

#include <string>
#include <vector>

namespace sandpiper {

/// What tells a host from all others, whatever name and address someone has for it. It holds only digests, so it can be
/// shown to people who cannot reach the host.
struct HostIdentity
{
    enum class Verdict { Same, Different, Unknown };

    std::string id;                 ///< Empty if the host has no id of its own.
    std::vector<std::string> marks; ///< Things that only this host has, the longest lasting first.

    /// Returns the identity of a host that is known only by its sessions, whose ids must be unique everywhere.
    [[nodiscard]] static HostIdentity ofSessions(std::vector<SessionInfo> sessions);

    void setId(std::string_view fact);
    void addMark(std::string_view fact);
    /// Adds a fact that means the same only on this computer, such as a port on its loopback.
    void addLocalMark(std::string_view fact);

    [[nodiscard]] Verdict compare(const HostIdentity &other) const;

    bool operator==(const HostIdentity &) const = default;
};

} // namespace sandpiper

#pragma once

#include "core/transport/http/http.h"

#include <array>
#include <mutex>

namespace sandpiper::daytona {

/// The quota that Daytona counts a request against. Every API request also counts as General.
enum class Quota { General, Listing, Creating, Lifecycle, Toolbox };

/// Holds requests back for as long as Daytona's answers ask. Safe to use from any thread.
class RateLimits
{
public:
    static constexpr Milliseconds maxWait = 15s;

    /// Returns when the request may go, or fails at once if that is more than `maxWait` away.
    [[nodiscard]] Result<void> await(Quota quota, const Call &call);

    void learn(Quota quota, int status, const HttpExchange &answer);

private:
    struct Hold
    {
        Deadline until;
        int refusals = 0; ///< In a row.
    };

    [[nodiscard]] Hold &holdOn(Quota quota) { return m_holds.at(static_cast<size_t>(quota)); }

    std::mutex m_mutex;
    std::array<Hold, 5> m_holds;
};

} // namespace sandpiper::daytona

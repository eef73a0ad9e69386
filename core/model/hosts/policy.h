#pragma once

#include "core/model/sessions/session.h"

#include <map>
#include <set>
#include <variant>

namespace sandpiper {

/// Not set, a number (bytes, seconds or a count), or text.
using PolicyValue = std::variant<std::monostate, double, std::string>;

/// By key: "mem_limit" for the whole service, "runtimes.python.mem_limit" for one runtime.
using PolicyValues = std::map<std::string, PolicyValue>;

struct ServiceRuntime
{
    std::string alias;
    std::string image;
    std::string description;
    bool builds = false; ///< The service builds its image, so the first session may take minutes.
    std::string network;
    std::string ociRuntime;

    bool operator==(const ServiceRuntime &) const = default;
};

/// The limits and lifetimes that a service applies.
struct ServicePolicy
{
    /// The settings that this service has. A runtime's value is unset if it equals the service's.
    PolicyValues values;
    std::vector<ServiceRuntime> runtimes;
    std::vector<Fact> fixed; ///< What is set when the service starts.
    std::string whyLocked;   ///< Why none of it can be changed, if so.
    bool keepsWorkspaces = false;
    bool keepsContainers = false;
    bool outlastsRestart = false;

    /// The runtime keys that only appear to be unset: each may be the runtime's own limit that happens to equal the
    /// service's.
    std::set<std::string> guessed;

    /// Returns `values` with `changes` applied, and without the guessed keys.
    [[nodiscard]] PolicyValues certainValues(const PolicyValues &changes = {}) const
    {
        PolicyValues certain = changes;
        for (const auto &[key, value] : values) {
            if (!guessed.contains(key))
                certain.emplace(key, value);
        }
        return certain;
    }
};

class Policies
{
public:
    virtual ~Policies() = default;

    [[nodiscard]] virtual Result<ServicePolicy> readPolicy(const Call &call) = 0;
    /// Returns the policy as it was a few seconds ago at most, which usually takes no request.
    [[nodiscard]] virtual Result<ServicePolicy> recentPolicy(const Call &call) { return readPolicy(call); }

    /// Sends exactly these changes. After a failure, some may have been applied.
    [[nodiscard]] virtual Result<void> changePolicy(const PolicyValues &changes, const Call &call) = 0;
};

} // namespace sandpiper

#pragma once

// Include this from source files only, like json.h.

#include "core/base/formats/json.h"
#include "core/policy/policy_fields.h"
#include "core/service/settings.h"
#include "core/service/state_store.h"

namespace sandpiper::service {

/// Holds the limits and lifetimes in force. Safe to use from any thread.
class ServedPolicy
{
public:
    ServedPolicy(const Settings &settings, StateStore &store);

    /// Restores earlier changes, except to a setting whose variable has been changed since.
    [[nodiscard]] Result<void> restore();

    /// Applies the body of a PUT, either completely or not at all.
    [[nodiscard]] Result<void> change(const Json &update);

    [[nodiscard]] std::shared_ptr<const PolicyValues> values() const;
    [[nodiscard]] std::optional<std::int64_t> count(std::string_view name) const;
    [[nodiscard]] size_t maxReadBytes() const { return count("max_read_bytes").value(); }
    [[nodiscard]] std::optional<Milliseconds> duration(std::string_view name) const;

    /// Returns the policy in the format of GET /policy. On a host without images, the runtimes name none.
    [[nodiscard]] Json toJson(bool hasImages) const;

private:
    const Settings &m_settings;
    StateStore &m_store;
    std::mutex m_changing;
    mutable std::mutex m_mutex;
    std::shared_ptr<const PolicyValues> m_values;
};

/// Parses a setting from an environment variable's text. Empty text means no value.
[[nodiscard]] Result<PolicyValue> settingFromText(const PolicyKey &key, const std::string &text);

/// Checks the constraints between settings.
[[nodiscard]] Result<void> checkPolicy(const PolicyValues &values, const Settings &settings);

[[nodiscard]] Failure noSuchRuntime(const std::string &alias, const Settings &settings);

} // namespace sandpiper::service

#pragma once

#include "core/base/call.h"
#include "core/model/alert.h"
#include "core/model/hosts/host_config.h"

#include <set>

namespace sandpiper {

/// A webhook or a command that the recorder sends alerts to.
struct AlertTarget
{
    enum Format { PlainJson, Slack, Alertmanager, Command };
    static constexpr std::array<std::string_view, 4> formatNames = {"json", "slack", "alertmanager", "command"};

    std::string name;
    Format format = PlainJson;
    std::string address;       ///< A URL, which may be a secret, or a shell command.
    std::string tokenVariable; ///< Holds a bearer token, if the webhook needs one.
    std::string authorityFile;
    std::set<std::string> hosts; ///< Empty for all.
    std::set<Alert::Kind> kinds; ///< Empty for all.

    [[nodiscard]] static std::optional<Format> formatNamed(std::string_view name);

    [[nodiscard]] bool wants(const Alert &alert) const;
    /// Returns the address without what could be a secret.
    [[nodiscard]] std::string shownAddress() const;

    bool operator==(const AlertTarget &) const = default;
};

/// The targets in alert-targets.json. Making one does no I/O.
class AlertTargets
{
public:
    static constexpr size_t maxTargets = 32;

    explicit AlertTargets(const std::string &settingsFolder);

    [[nodiscard]] Result<std::vector<AlertTarget>> load() const;
    [[nodiscard]] Result<AlertTarget> find(const std::string &name) const;
    [[nodiscard]] Result<void> add(const AlertTarget &target, const Call &call) const;
    [[nodiscard]] Result<void> remove(const std::string &name, const Call &call) const;

private:
    [[nodiscard]] Result<void> edit(const std::function<Result<void>(std::vector<AlertTarget> &)> &change,
                                    const Call &call) const;

    std::string m_file;
};

} // namespace sandpiper

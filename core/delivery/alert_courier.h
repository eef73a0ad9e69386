#pragma once

#include "core/base/threads/workers.h"
#include "core/delivery/alert_targets.h"
#include "core/store/journal.h"

#include <thread>

namespace sandpiper {

/// Sends the alerts that are raised on this computer, and their ends, to every target for as long as it lives. What has
/// been sent is in the journal, so an outage or a restart loses nothing, though a message may then arrive twice.
class AlertCourier
{
public:
    /// An alert that ended longer ago is no longer sent.
    static constexpr Milliseconds maxDelay = 24h;

    AlertCourier(Journal &journal, Environment environment);

    /// Returns, by name, why each target that is failing does.
    [[nodiscard]] static Result<std::map<std::string, std::string>> problems(Journal &journal);

private:
    struct Route
    {
        AlertTarget target;
        std::atomic<bool> isBusy = false;
        Milliseconds pause = 0ms;
        Deadline nextTry;
        Deadline nextResend;
    };

    void run(const std::stop_token &stop);
    [[nodiscard]] Result<void> followTargets();
    void serve(Route &route, const Call &call);
    [[nodiscard]] Result<void> sendWhatIsDue(Route &route, const Call &call);

    Journal &m_journal;
    Environment m_environment;
    std::string m_settingsFolder;
    std::map<std::string, std::shared_ptr<Route>> m_routes;
    bool m_hasReadTargets = false;
    Workers m_workers{{.perLane = 1}};
    std::jthread m_thread;
};

} // namespace sandpiper

#include "core/monitor/alert_tracker.h"

namespace sandpiper {

AlertTracker::AlertTracker(Journal &journal, FleetState &state)
    : m_log(journal)
    , m_state(state)
{}

void AlertTracker::update(Duty duty, const std::string &onlyHost)
{
    const auto unstored = duty == Duty::Decide ? decide(m_log.listOwn().value_or(m_open), onlyHost) : std::nullopt;
    m_open = unstored ? *unstored : m_log.list().value_or(m_open);
    m_state.setAlerts(m_open);
}

std::optional<std::vector<Alert>> AlertTracker::decide(const std::vector<Alert> &open, const std::string &onlyHost)
{
    std::map<Alert::Identity, Alert> ended;
    for (const Alert &alert : open)
        ended.emplace(alert.identity(), alert);

    std::vector<Alert> present = m_state.presentAlerts(open);
    std::vector<Alert> changes;
    for (Alert &alert : present) {
        const auto known = ended.extract(alert.identity());
        if (!known) {
            alert.raisedAt = now();
            changes.push_back(alert);
            continue;
        }
        const std::string text = std::exchange(alert, known.mapped()).text;
        // These two count down or up all the time, which is not worth a write.
        const bool keepsText = alert.kind == Alert::AboutToClose || alert.kind == Alert::NearLimit;
        if (!keepsText && std::exchange(alert.text, text) != text)
            changes.push_back(alert);
    }
    for (auto &[identity, alert] : ended) {
        alert.resolvedAt = now();
        if (onlyHost.empty() || alert.subject.host == onlyHost)
            changes.push_back(alert);
    }
    if (changes.empty() || m_log.store(changes))
        return std::nullopt;
    return present;
}

} // namespace sandpiper

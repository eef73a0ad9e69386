#include "core/team/recorder/metrics.h"

#include <fmt/format.h>

namespace sandpiper::team {
namespace {

class Gauge
{
public:
    Gauge(std::string_view name, std::string_view help)
        : m_name(name)
        , m_text(fmt::format("# HELP sandpiper_{0} {1}\n# TYPE sandpiper_{0} gauge\n", name, help))
    {}

    /// Hosts' names and our own words have nothing in them that needs escaping.
    void add(const std::string &host, double value, std::string_view label = {}, std::string_view labelValue = {})
    {
        const std::string more = label.empty() ? "" : fmt::format(R"(,{}="{}")", label, labelValue);
        m_text += fmt::format("sandpiper_{}{{host=\"{}\"{}}} {:.15g}\n", m_name, host, more, value);
    }

    [[nodiscard]] const std::string &text() const { return m_text; }

private:
    std::string_view m_name;
    std::string m_text;
};

} // namespace

void Metrics::setHosts(const std::vector<HostStatus> &hosts)
{
    const std::scoped_lock lock(m_mutex);
    m_isLive.clear();
    for (const HostStatus &host : hosts) {
        if (host.health != HostHealth::Connecting)
            m_isLive[host.entry.config.name] = host.health == HostHealth::Live;
    }
}

void Metrics::putRows(const std::vector<SessionRow> &rows)
{
    const std::scoped_lock lock(m_mutex);
    for (const SessionRow &row : rows) {
        const Usage usage = row.usage.value_or(Usage());
        const auto cores = usage.cpuPercent ? std::optional(*usage.cpuPercent / 100) : std::nullopt;
        if (row.info.tool.empty())
            m_sessions.erase(row.info.key());
        else
            m_sessions[row.info.key()] = {row.info.state, {cores, usage.memoryBytes, row.figures.diskBytes}};
    }
}

void Metrics::removeRows(const std::vector<SessionKey> &keys)
{
    const std::scoped_lock lock(m_mutex);
    for (const SessionKey &key : keys)
        m_sessions.erase(key);
}

void Metrics::setAlerts(const std::vector<Alert> &open)
{
    const std::scoped_lock lock(m_mutex);
    m_alerts.clear();
    for (const Alert &alert : open)
        ++m_alerts[{alert.subject.host, alert.kind}];
}

std::string Metrics::text(const Operator &reader, size_t connections) const
{
    Gauge up("host_up", "Whether the recorder reaches the host.");
    Gauge sessions("sessions", "Agents' sessions, by their state.");
    Gauge alerts("alerts", "Open alerts, by their kind.");
    std::array used = {Gauge("cpu_cores", "The cores that the measured sessions use."),
                       Gauge("memory_bytes", "The memory that the measured sessions use."),
                       Gauge("disk_bytes", "The disk that the measured sessions take.")};

    const std::scoped_lock lock(m_mutex);
    for (const auto &[host, isLive] : m_isLive) {
        if (!reader.maySee(host))
            continue;
        up.add(host, isLive ? 1 : 0);
        for (const Alert::Kind kind : Alert::kinds)
            alerts.add(host, m_alerts.contains({host, kind}) ? m_alerts.at({host, kind}) : 0, "kind", nameOf(kind));
        if (!isLive)
            continue;

        std::array<int, static_cast<size_t>(SessionState::Unknown) + 1> counts = {};
        Figures sum;
        for (auto one = m_sessions.lower_bound({host}); one != m_sessions.end() && one->first.host == host; ++one) {
            ++counts.at(static_cast<size_t>(one->second.state));
            for (size_t place = 0; place < used.size(); ++place) {
                if (const std::optional<double> &figure = one->second.used.at(place))
                    sum.used.at(place) = sum.used.at(place).value_or(0) + *figure;
            }
        }
        for (size_t state = 0; state < counts.size(); ++state)
            sessions.add(host, counts.at(state), "state", nameOf(static_cast<SessionState>(state)));
        for (size_t place = 0; place < used.size(); ++place) {
            if (const std::optional<double> &figure = sum.used.at(place))
                used.at(place).add(host, *figure);
        }
    }
    return up.text() + sessions.text() + used[0].text() + used[1].text() + used[2].text() + alerts.text()
           + Gauge("consoles", "The consoles that are connected.").text()
           + fmt::format("sandpiper_consoles {}\n", connections);
}

} // namespace sandpiper::team

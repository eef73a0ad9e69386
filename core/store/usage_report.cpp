#include "core/store/usage_report.h"

#include "core/store/csv.h"
#include "core/store/journal_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace sandpiper {
namespace {

struct PeriodShape
{
    Milliseconds length;
    Milliseconds step;
};

constexpr std::array<PeriodShape, 3> periodShapes = {
    {{1h, 1min}, {24h, UsageHistory::shortSumStep}, {30 * 24h, UsageHistory::longSumStep}}};

template <typename Number>
void addTo(std::optional<Number> &sum, Number more)
{
    sum = sum.value_or(0) + more;
}

class UsageReportReader
{
public:
    UsageReportReader(PeriodShape shape, UsageGrouping grouping, Timestamp until)
        : m_grouping(grouping)
        , m_until(until)
        , m_report{.from = Timestamp((until - shape.length).time_since_epoch() / shape.step * shape.step),
                   .step = shape.step}
    {
        m_report.steps = stepOf(epochMilliseconds(until)) + 1;
    }

    Result<void> read(Database &database, const std::string &host)
    {
        const std::int64_t from = epochMilliseconds(m_report.from);
        SP_TRY(database.run("SELECT id, host, session_id, name, tenant, iif(disk IS NULL, NULL, "
                                + journal_rows::removalTime()
                                + ") FROM sessions WHERE ?1 IN ('', host) AND is_agents AND (disk IS NOT NULL OR "
                                  "measured_at IS NULL OR measured_at >= ?2)",
                            {host, from}, [this](const SqlRow &row) {
                                m_members[row.integer(0).value_or(0)] = {
                                    {row.text(1), row.text(2), row.text(3), row.text(4)}, row.integer(5)};
                            }));
        SP_TRY(database.run(
            m_report.step >= UsageHistory::shortSumStep
                ? "SELECT session, at, covered, cpu, memory, memory_time FROM usage_sums WHERE step = ?2 AND at >= ?1"
                : "SELECT session, at / ?2 * ?2, sum(covered), sum(usage.cpu), max(memory), sum(memory / 1024 * "
                  "covered / 1000) "
                  "FROM sessions CROSS JOIN usage ON session = id AND at >= ?1 GROUP BY id, at / ?2",
            {from, m_report.step.count()}, std::bind_front(&UsageReportReader::takeUsage, this)));
        return database.run(
            "SELECT session, at, bytes FROM sessions CROSS JOIN disk ON session = id AND at >= coalesce("
            "(SELECT max(at) FROM disk WHERE session = id AND at <= ?1), 0) WHERE sessions.disk IS NOT NULL ORDER BY "
            "id, at",
            {from}, std::bind_front(&UsageReportReader::takeDisk, this));
    }

    UsageReport finish()
    {
        for (auto &[number, member] : m_members) {
            carryDisk(member, member.removedAt ? std::min(stepOf(*member.removedAt), m_report.steps) : m_report.steps);
            if (!member.removedAt && member.disk)
                addTo(seriesOf(member).diskBytes, *member.disk);
        }
        for (auto &[name, series] : m_series)
            m_report.series.push_back(std::move(series));
        std::ranges::stable_sort(m_report.series, std::greater(), &UsageSeries::cpuSeconds);
        return std::move(m_report);
    }

private:
    struct Member
    {
        UsageSeries own;
        std::optional<std::int64_t> removedAt;
        UsageSeries *series = nullptr;
        std::optional<std::uint64_t> disk;
        size_t diskStep = 0; ///< The first step that has not got `disk` yet.
    };

    [[nodiscard]] size_t stepOf(std::int64_t at) const
    {
        return std::max<std::int64_t>(at - epochMilliseconds(m_report.from), 0) / m_report.step.count();
    }

    UsageSeries &seriesOf(Member &member)
    {
        if (member.series)
            return *member.series;
        const UsageSeries &own = member.own;
        const UsageSeries named = m_grouping == UsageGrouping::Session ? own
                                  : m_grouping == UsageGrouping::Host
                                      ? UsageSeries{.host = own.host, .name = own.host}
                                      : UsageSeries{.name = own.tenant, .tenant = own.tenant};
        member.series = &m_series.try_emplace({named.name, named.host, named.sessionId}, named).first->second;
        member.series->samples.resize(m_report.steps);
        ++member.series->sessions;
        return *member.series;
    }

    void takeUsage(const SqlRow &row)
    {
        const auto member = m_members.find(row.integer(0).value_or(0));
        const std::int64_t at = row.integer(1).value_or(0);
        if (member == m_members.end() || stepOf(at) >= m_report.steps)
            return;
        UsageSeries &series = seriesOf(member->second);
        UsageSample &sample = series.samples[stepOf(at)];

        // A session that ran for part of a step counts for that part. Up to a minute may only be missing because its
        // measurements fell into the neighbouring steps.
        const Milliseconds length = std::min(m_report.step, m_until - fromEpochMilliseconds(at));
        const double seconds =
            static_cast<double>(std::max(row.integer(2).value_or(0), (length - 1min).count())) / 1000;
        if (const std::optional<std::int64_t> microseconds = row.integer(3)) {
            addTo(series.cpuSeconds, static_cast<double>(*microseconds) / 1e6);
            if (seconds > 0)
                addTo(sample.cpuPercent, static_cast<double>(*microseconds) / 1e4 / seconds);
        }
        if (const std::optional<std::uint64_t> peak = row.integer(4)) {
            series.peakMemoryBytes = std::max(series.peakMemoryBytes, peak);
            const double held = static_cast<double>(row.integer(5).value_or(0)) * 1024;
            addTo(sample.memoryBytes, seconds > 0 ? held / seconds : static_cast<double>(*peak));
        }
    }

    void takeDisk(const SqlRow &row)
    {
        const auto found = m_members.find(row.integer(0).value_or(0));
        const std::int64_t at = row.integer(1).value_or(0);
        if (found == m_members.end() || at > epochMilliseconds(m_until))
            return;
        carryDisk(found->second, stepOf(at));
        found->second.disk = row.integer(2);
    }

    /// A size holds until the next is measured, also while the session sleeps.
    void carryDisk(Member &member, size_t until)
    {
        for (; member.diskStep < until; ++member.diskStep) {
            if (member.disk)
                addTo(seriesOf(member).samples[member.diskStep].diskBytes, static_cast<double>(*member.disk));
        }
    }

    UsageGrouping m_grouping;
    Timestamp m_until;
    UsageReport m_report;
    std::unordered_map<std::int64_t, Member> m_members;
    std::map<std::array<std::string, 3>, UsageSeries> m_series;
};

} // namespace

Result<UsageReport> UsageReport::read(Journal &journal, UsagePeriod period, UsageGrouping grouping,
                                      const std::string &host, Timestamp until)
{
    UsageReport report;
    SP_TRY(journal.read([&](Database &database) {
        UsageReportReader reader(periodShapes.at(static_cast<size_t>(period)), grouping, until);
        return reader.read(database, host).map([&] { report = reader.finish(); });
    }));
    return report;
}

std::string UsageReport::asCsv() const
{
    const auto figure = [](std::optional<double> value, int decimals) {
        return value ? fmt::format("{:.{}f}", *value, decimals) : "";
    };
    std::string text = std::string(csvByteOrderMark) + "time,name,host,tenant,cpu_percent,memory_bytes,disk_bytes\r\n";
    for (const UsageSeries &one : series) {
        const std::string names = fmt::format("{},{},{}", csvCell(one.name), csvCell(one.host), csvCell(one.tenant));
        for (size_t place = 0; place < one.samples.size(); ++place) {
            if (const UsageSample &sample = one.samples[place];
                sample.cpuPercent || sample.memoryBytes || sample.diskBytes)
                text += fmt::format("{},{},{},{},{}\r\n", formatUtc(from + static_cast<int>(place) * step), names,
                                    figure(sample.cpuPercent, 2), figure(sample.memoryBytes, 0),
                                    figure(sample.diskBytes, 0));
        }
    }
    return text;
}

} // namespace sandpiper

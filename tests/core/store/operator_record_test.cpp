#include "core/base/units.h"
#include "core/gate/session_joins.h"
#include "core/monitor/alerts.h"
#include "core/store/usage_report.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <random>

namespace sandpiper::test {

/// The rules behind usage charts, alerts and joined rows, at times that a real host would take days to reach.
class OperatorRecordTest : public QObject
{
    Q_OBJECT

    static SessionInfo sessionOf(const std::string &name, const std::string &tenant)
    {
        return {.host = "h", .id = name, .name = name, .state = SessionState::Running, .tool = "x", .tenant = tenant};
    }

    static std::vector<Alert::Kind> kindsFor(const SessionRow &row, const AlertContext &context)
    {
        std::vector<Alert::Kind> kinds;
        std::ranges::transform(alertsFor(row, context, now()), std::back_inserter(kinds), &Alert::kind);
        return kinds;
    }

private Q_SLOTS:
    void everyPeriodAndGroupingAddsUpToWhatWasUsed()
    {
        Desk desk;
        Journal &journal = desk.fleet().journal();
        std::mt19937 random(23); // NOLINT(cert-msc32-c,cert-msc51-cpp): The seed makes a failure repeatable.
        const Timestamp start = now() - 50min;
        std::vector<UsageReading> readings;
        Milliseconds all{};
        for (const SessionInfo &session : {sessionOf("a", "acme"), sessionOf("b", "acme"), sessionOf("c", "=globex")}) {
            Milliseconds used{};
            for (Timestamp at = start; at < start + 45min; at += 10s) {
                used += at == start ? 0ms : Milliseconds(random() % 10'000);
                readings.push_back({session, at, {.memoryBytes = 100 * mebibyte, .cpuTime = used}, 7 * mebibyte});
            }
            all += used;
        }
        SP_MUST(UsageHistory(journal).record(readings));

        for (const UsagePeriod period : {UsagePeriod::Hour, UsagePeriod::Day, UsagePeriod::Month}) {
            for (const auto &[grouping, count] :
                 {std::pair(UsageGrouping::Session, 3U), {UsageGrouping::Tenant, 2U}, {UsageGrouping::Host, 1U}}) {
                const UsageReport report = SP_MUST(UsageReport::read(journal, period, grouping));
                QCOMPARE(report.series.size(), count);
                double seconds = 0;
                double disk = 0;
                for (const UsageSeries &series : report.series) {
                    seconds += series.cpuSeconds.value_or(0);
                    disk += series.samples.back().diskBytes.value_or(0);
                    QVERIFY(!series.samples.front().cpuPercent && !series.samples.front().diskBytes);
                }
                QCOMPARE(qRound64(1000 * seconds), all.count());
                QCOMPARE(disk, 21.0 * mebibyte);
            }
        }
        const UsageReport hour = SP_MUST(UsageReport::read(journal, UsagePeriod::Hour, UsageGrouping::Tenant));
        QCOMPARE(hour.series.front().samples.at(30).memoryBytes.value_or(0), 200.0 * mebibyte);
        SP_CONTAINS(hour.asCsv(), "'=globex");
    }

    void anAlertIsStoredOnceAndStaysSilentIfItReturnsSoon()
    {
        Desk desk;
        const AlertLog log(desk.fleet().journal());
        const Alert busy{.kind = Alert::SustainedCpu, .subject = {"h", "a"}, .text = "busy", .raisedAt = now()};
        const Alert other{.kind = Alert::SustainedCpu, .subject = {"h", "b"}, .text = "other", .raisedAt = now()};
        SP_MUST(log.store(std::array{busy, busy, other}));
        std::vector<Alert> open = SP_MUST(log.list());
        QCOMPARE(open.size(), 2U);

        SP_MUST(log.setSilenced(open[0].id, true));
        open[0].resolvedAt = now();
        SP_MUST(log.store(std::span(open).first(1)));
        SP_REFUSED(NotFound, log.setSilenced(open[0].id, false));
        QCOMPARE(SP_MUST(log.list(now() - 1h)).front().stateName(), "resolved");
        SP_MUST(log.store(std::array{busy}));
        for (const Alert &alert : SP_MUST(log.list()))
            QCOMPARE(alert.isSilenced, alert.text == "busy");
    }

    void theNarrowestRuleSetsEachThreshold()
    {
        const std::vector<ThresholdRule> rules = {{.host = "h", .tenant = "acme", .cpuPercent = 400},
                                                  {.tenant = "acme", .cpuPercent = 300, .cpuFor = 3min},
                                                  {.host = "h", .cpuFor = 2min, .diskGrowth = mebibyte}};
        const AlertThresholds both = thresholdsFor(rules, "h", "acme");
        QVERIFY(both.cpuPercent == 400 && both.cpuFor == 3min && both.diskGrowth == mebibyte);
        QCOMPARE(thresholdsFor(rules, "elsewhere", "acme").cpuPercent, 300);
        QCOMPARE(thresholdsFor(rules, "h", "globex").cpuPercent, AlertThresholds().cpuPercent);
    }

    void eachAlertWaitsForItsThreshold()
    {
        SessionRow row{sessionOf("a", "acme")};
        QVERIFY(kindsFor(row, {.busySince = now() - 9min, .waitingSince = now() - 1min}).empty());
        QCOMPARE(kindsFor(row, {.busySince = now() - 11min, .waitingSince = now() - 3min}),
                 (std::vector{Alert::SustainedCpu, Alert::ApprovalWaiting}));

        row.figures = {.diskBytes = 5 * gibibyte, .diskMeasuredAt = now(), .diskHourBefore = 4 * gibibyte + 1};
        QVERIFY(kindsFor(row, {}).empty());
        row.figures.diskHourBefore = 4 * gibibyte;
        SP_CONTAINS(alertsFor(row, {}, now()).at(0).text, "h/a (tenant acme) has grown by 1 GiB");

        SessionRow ended{{.state = SessionState::Stopped, .tool = "x", .stateSince = now(), .exitCode = 2}};
        QCOMPARE(kindsFor(ended, {}), std::vector{Alert::FailedExit});
        ended.info.exitCode = 143;
        QVERIFY(kindsFor(ended, {}).empty());
    }

    void aContainerThatTwoServicesCouldOwnIsNotJoined()
    {
        const SessionInfo first{
            .host = "one", .id = "s", .state = SessionState::Running, .createdAt = now() - 1h, .serviceSessionId = "s"};
        const SessionInfo container{.host = "engine",
                                    .id = "c",
                                    .state = SessionState::Running,
                                    .stateSince = now(),
                                    .serviceSessionId = "s",
                                    .isContainer = true};
        QVERIFY(findJoins(std::array{&first, &container}).owners.at(container.key()) == first.key());

        SessionInfo second = first;
        second.host = "two";
        second.createdAt = now() - 2h;
        QVERIFY(findJoins(std::array<const SessionInfo *, 3>{&first, &second, &container}).owners.empty());
        second.state = SessionState::Hibernated;
        QVERIFY(findJoins(std::array<const SessionInfo *, 3>{&second, &first, &container}).owners.at(container.key())
                == first.key());
    }
};

SP_REGISTER_TEST(OperatorRecordTest)

} // namespace sandpiper::test

#include "operator_record_test.moc"

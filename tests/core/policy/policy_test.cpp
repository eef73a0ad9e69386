#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/policy/overrides_file.h"
#include "core/policy/policy_history.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <random>

namespace sandpiper::test {

class PolicyTest : public QObject
{
    Q_OBJECT

    static std::string tidied(const char *name, const char *typed)
    {
        const PolicyKey key = PolicyKey::parse(name).value();
        const Result<PolicyValue> value = key.read(typed);
        return value ? key.write(*value) : value.error().message;
    }

    static ServicePolicy policy()
    {
        ServicePolicy made{.runtimes = {{"py3.12"}, {"big"}}, .keepsWorkspaces = true};
        for (const PolicyField &field : policyFields()) {
            for (const char *runtime : {"", "py3.12", "big"})
                made.values[PolicyKey{&field, field.perRuntime ? runtime : ""}.text()] = {};
        }
        made.values = overlaid(made.values, {{"max_sessions", 10.0},
                                             {"mem_limit", 1.0 * gibibyte},
                                             {"idle_timeout", 1800.0},
                                             {"default_runtime", "big"},
                                             {"runtimes.big.mem_limit", 1.5 * gibibyte}});
        return made;
    }

    static std::string refusals(const PolicyValues &wanted, const ServicePolicy &of = policy())
    {
        return joined(reviewPolicy(of, wanted, {}).refusals, " ");
    }

private Q_SLOTS:
    void readsValuesAsPeopleTypeThem()
    {
        for (const char *typed : {"2g", "2 GiB", " 2048M ", "2\u00a0GB", "2147483648"})
            QCOMPARE(tidied("mem_limit", typed), "2 GiB"s);
        QCOMPARE(tidied("Idle-Timeout", "90s"), "1.5 min"s);
        QCOMPARE(tidied("idle_timeout", "1h"), "1 h"s);
        QCOMPARE(tidied("idle_timeout", "1h 30m"), "1.5 h"s);
        QCOMPARE(tidied("mem_limit", "1.3g"), "1331 MiB"s);
        QCOMPARE(tidied("pids_limit", "No Limit"), "No limit"s);
        QCOMPARE(tidied("evict_idle_after", "no limit"), "Never"s);
        QCOMPARE(tidied("runtimes.py3.12.cpus", ""), "Same as the service"s);
        QCOMPARE(PolicyKey::parse("runtimes.py3.12.cpus")->runtime, "py3.12"s);
    }

    void refusesValuesThatWouldHarmTheService()
    {
        for (const char *name : {"idle_timeout", "execute_timeout", "max_read_bytes"})
            SP_CONTAINS(tidied(name, "no limit"), "cannot be turned off");
        SP_CONTAINS(tidied("mem_limit", "512"), "512 B is too little");
        SP_CONTAINS(tidied("mem_limit", "lots"), "not a valid size");
        SP_CONTAINS(tidied("mem_limit", ""), "A value is needed");
        SP_CONTAINS(tidied("idle_timeout", "0"), "too little");
        SP_CONTAINS(tidied("idle_timeout", "1.5s"), "whole number of seconds");
        SP_CONTAINS(tidied("max_sessions", "0"), "too little");
        SP_CONTAINS(tidied("idle_timeout", "1h30"), "not a valid duration");
        SP_CONTAINS(tidied("memswap_limit", "no limit"), "cannot be unlimited");
        SP_CONTAINS(tidied("max_sessions", "2.5"), "whole number");
        SP_CONTAINS(tidied("cpus", "1,5"), "not a number");
        SP_CONTAINS(tidied("cpus", "nan"), "not a number");
        SP_CONTAINS(tidied("runtimes.big.cpus", "no limit"), "uses the service's limit");
        SP_REFUSED(Invalid, PolicyKey::parse("network_mode"));
        SP_REFUSED(Invalid, PolicyKey::parse("runtimes.big.idle_timeout"));

        SP_CONTAINS(refusals({{"max_open_sessions", 9.0}}), "cannot be fewer");
        SP_CONTAINS(refusals({{"memswap_limit", 1.0 * gibibyte}}), "no sandbox of big would start");
        SP_CONTAINS(refusals({{"default_runtime", "nope"}}), "no runtime “nope”");
        QCOMPARE(refusals({{"evict_idle_after", 60.0}}), ""s);
        ServicePolicy rootless = policy();
        rootless.keepsWorkspaces = false;
        SP_CONTAINS(refusals({{"evict_idle_after", 60.0}}, rootless), "would delete its files");
    }

    void whatIsWrittenReadsBackExactly()
    {
        std::mt19937_64 random(3);
        for (const PolicyField &field : policyFields()) {
            for (int round = 0; round < 300 && field.kind != PolicyKind::RuntimeAlias; ++round) {
                const auto steps = static_cast<double>(random() % 5000);
                const double number = std::min(
                    field.maximum, std::ceil(field.minimum) + steps * std::array{1, 30, 512, 1 << 19}.at(round % 4));
                const PolicyKey key{&field};
                QVERIFY2(key.read(key.write(number)) == PolicyValue(number), key.write(number).c_str());
            }
        }
    }

    void saysWhoIsAffected()
    {
        const std::vector<SessionInfo> sessions = {
            {.name = "busy", .state = SessionState::Running, .runtime = "py3.12", .tenant = "acme"},
            {.name = "sleeper", .state = SessionState::Hibernated, .runtime = "big", .idleTimer = {now() - 20min}}};
        const PolicyReview review = reviewPolicy(policy(),
                                                 {{"mem_limit", 2.0 * gibibyte},
                                                  {"idle_timeout", 600.0},
                                                  {"max_sessions_per_tenant", 1.0},
                                                  {"max_sessions", 10.0}},
                                                 sessions);
        QCOMPARE(describeChanges(review.changes),
                 "Per tenant: No limit → 1; Memory: 1 GiB → 2 GiB; Close when idle: 30 min → 10 min"s);
        SP_CONTAINS(joined(review.warnings, " "), "rises from 15 GiB to 20 GiB (10 × 2 GiB)");
        SP_CONTAINS(joined(review.warnings, " "), "another session: acme.");
        SP_CONTAINS(joined(review.effects, " "),
                    "new sandboxes of py3.12. Those running now (1) keep their old limits.");
        SP_CONTAINS(joined(review.losses, " "), "will be closed: sleeper.");
        SP_CONTAINS(joined(reviewPolicy(policy(), {{"mem_limit", {}}}, {}).warnings, " "), "to no limit");
        SP_CONTAINS(joined(reviewPolicy(policy(), {{"max_sessions", 1.0}}, {}).effects, " "), "stays at 15 GiB");
        SP_CONTAINS(joined(reviewPolicy(policy(), {{"workspace_ttl", 60.0}}, {}).losses, " "), "deleted");
    }

    void readsOverridesAsPeopleSaveThem()
    {
        const Desk desk;
        const auto read = [&desk](const std::string &text) {
            writeFile(desk.scratch("file"), json(text));
            return readOverridesFile(desk.scratch("file"));
        };
        const PolicyValues wanted = {
            {"idle_timeout", 3600.0}, {"cpus", {}}, {"runtimes.big.mem_limit", 2.0 * gibibyte}};
        QVERIFY(SP_MUST(read("{'idle_timeout': 3600.0, 'cpus': null, 'runtimes': {'big': {'mem_limit': '2g'}}}"))
                == wanted);
        QVERIFY(SP_MUST(read("\xef\xbb\xbf{' Idle_Timeout': '1h',\r\n'CPUS': 'no limit', 'Runtimes': {'big ': "
                             "{'MEM_LIMIT': '2 GiB'}}}"))
                == wanted);
        QVERIFY(withItsAliases(policy(), SP_MUST(read("{'default_runtime': 'BIG', 'runtimes': {'Big': {'cpus': 1}}}")))
                == PolicyValues({{"default_runtime", "big"}, {"runtimes.big.cpus", 1.0}}));
        SP_CONTAINS(errorText(read("{'network_mode': 'host'}")), "“network_mode” is not a setting");
        SP_CONTAINS(errorText(read("{'idle_timeout': null}")), "idle_timeout: This cannot be turned off");
        SP_CONTAINS(errorText(read("{'cpus': 1, 'CPUS': 2}")), "given twice");
        SP_CONTAINS(errorText(read("{'cpus': [1]}")), "must be a number");
        SP_CONTAINS(errorText(read("{'runtimes': [{}]}")), "must be an object");
    }

    void keepsTheLatestRevisionsAndLeavesANewerFileAlone()
    {
        const Desk desk;
        const PolicyHistory history(desk.scratch("policy.json"));
        const std::vector<PolicyChange> changes =
            changesTo(policy(), {{"mem_limit", {}}, {"default_runtime", "py3.12"}});
        for (size_t count = 0; count <= PolicyHistory::maxRevisions; ++count)
            SP_MUST(history.add(changes, {}));
        const std::vector<PolicyRevision> revisions = SP_MUST(history.revisions());
        QCOMPARE(revisions.size(), PolicyHistory::maxRevisions);
        QCOMPARE(revisions.back().number, 2);
        QCOMPARE(describeChanges(revisions.front().changes), describeChanges(changes));

        writeFile(desk.scratch("policy.json"), json("{'version': 2}"));
        SP_REFUSED(Unsupported, history.add(changes, {}));
        QCOMPARE(SP_MUST(readFile(desk.scratch("policy.json"), 100)), json("{'version': 2}"));
    }
};

SP_REGISTER_TEST(PolicyTest)

} // namespace sandpiper::test

#include "policy_test.moc"

#include "core/base/units.h"
#include "core/gate/host_policy.h"
#include "core/policy/overrides_file.h"
#include "tests/core/backends/service_fixture.h"
#include "tests/support/front_door.h"

namespace sandpiper::test {

/// Changing the policy of a real sandboxd.
class ServicePolicyTest : public ServiceFixture
{
    Q_OBJECT

    Result<PolicyOutcome> apply(const PolicyValues &wanted)
    {
        return host->policy().apply(SP_TRY(host->policy().read({})), wanted, {});
    }

private Q_SLOTS:
    void initTestCase_data() { addReleases({"sandboxd-exec", "sandboxd-run"}); }

    void sendsOnlyWhatChangedAndCanTakeItBack()
    {
        RealService &service = start();
        const FrontDoor door(service.port());
        SP_MUST(desk->fleet().saveHost({kind, door.url(), false, {{token_option::variable, serviceTokenVariable}}},
                                       kind, {}));
        host = SP_MUST(desk->fleet().host(kind));
        const QJsonObject before = service.ask("GET", "/policy");

        const PolicyOutcome outcome = SP_MUST(apply({{"mem_limit", 1.5 * gibibyte},
                                                     {"cpus", 1.0},
                                                     {"pids_limit", {}},
                                                     {"runtimes.small.mem_limit", {}},
                                                     {"runtimes.box.cpus", 0.5}}));
        QCOMPARE(joined(outcome.shortfalls, " "), ""s);
        SP_CONTAINS(door.requests("PUT /policy").at(0), json("\n{'mem_limit':'1536m','pids_limit':null,'runtimes':{'"
                                                             "box':{'cpus':0.5},'small':{'mem_limit':null}}}"));
        QCOMPARE(SP_MUST(SP_MUST(desk->create(kind, {.runtime = "small"}))->usage({})).memoryLimit, 1536 * mebibyte);

        const std::vector<PolicyRevision> revisions = SP_MUST(host->policy().revisions());
        QCOMPARE(revisions.size(), 1U);
        SP_MUST(apply(revisions.front().undoing()));
        QCOMPARE(service.ask("GET", "/policy"), before);
        QCOMPARE(SP_MUST(host->policy().revisions()).front().number, 2);
    }

    void sendsNothingOverAnothersChangeOrToAReadOnlyHost()
    {
        RealService &service = start();
        const ServicePolicy seen = SP_MUST(host->policy().read({}));
        service.ask("PUT", "/policy", json("{'idle_timeout': 90}"));
        const QJsonObject theirs = service.ask("GET", "/policy");
        SP_CONTAINS(errorText(host->policy().apply(seen, {{"cpus", 0.5}}, {})), "Close when idle: 30 min → 1.5 min");
        SP_REFUSED(Invalid, apply({{"idle_timeout", {}}}));
        SP_REFUSED(Invalid, apply({{"cpus", 0.5}, {"runtimes.nope.cpus", 1.0}}));
        SP_MUST(desk->fleet().saveHost({kind, service.url(), true, {{token_option::variable, serviceTokenVariable}}},
                                       kind, {}));
        SP_REFUSED(ReadOnly, apply({{"cpus", 0.5}}));
        QCOMPARE(service.ask("GET", "/policy"), theirs);
    }

    void showsWhatDidNotTake()
    {
        RealService &service = start({{"MEM_LIMIT", "64m"}});
        SP_CONTAINS(joined(SP_MUST(apply({{"mem_limit", 128.0 * mebibyte}})).shortfalls, " "),
                    "Memory (small) is 64 MiB, not 128 MiB: that runtime has a limit of its own.");

        FrontDoor door(service.port());
        door.answer("PUT /policy", FrontDoor::reply(200, "{}"));
        SP_MUST(desk->fleet().saveHost({kind, door.url(), false, {{token_option::variable, serviceTokenVariable}}},
                                       kind, {}));
        host = SP_MUST(desk->fleet().host(kind));
        QCOMPARE(joined(SP_MUST(apply({{"cpus", 0.5}})).shortfalls, " "), "CPUs is 1, not 0.5."s);
        QVERIFY(SP_MUST(host->policy().revisions()).empty());
    }

    void remembersALimitOfItsOwnWhileItEqualsTheServices()
    {
        start();
        SP_MUST(apply({{"mem_limit", 64.0 * mebibyte}, {"runtimes.box.cpus", 1.0}}));
        const ServicePolicy policy = SP_MUST(host->policy().read({}));
        QVERIFY(policy.values.at("runtimes.small.mem_limit") == PolicyValue(64.0 * mebibyte));
        QVERIFY(policy.values.at("runtimes.box.cpus") == PolicyValue(1.0));
        const PolicyRevision revision = SP_MUST(host->policy().revisions()).at(0);
        QCOMPARE(revision.changes.size(), 2U);

        const PolicyOutcome outcome = SP_MUST(apply({{"mem_limit", 32.0 * mebibyte}}));
        QCOMPARE(joined(outcome.shortfalls, " "), ""s);
        SP_CONTAINS(revision.overtakenIn(outcome.policy), "64 MiB → 32 MiB");
    }

    void anExportSurvivesARestart()
    {
        const std::string file = desk->scratch("overrides.json");
        RealService &service = start({{"POLICY_OVERRIDES", file}});
        const ServicePolicy edited = SP_MUST(apply({{"max_read_bytes", 1.0 * mebibyte},
                                                    {"workspace_ttl", 86400.0},
                                                    {"default_runtime", "small"},
                                                    {"runtimes.small.mem_limit", {}},
                                                    {"runtimes.box.pids_limit", 99.0}}))
                                         .policy;
        SP_MUST(writeOverridesFile(file, edited.certainValues()));
        service.stop();
        service.start();
        QVERIFY(SP_MUST(host->policy().read({})).values == edited.values);
        QVERIFY(SP_MUST(readOverridesFile(file)) == edited.certainValues());
        QVERIFY(!edited.certainValues().contains("runtimes.box.mem_limit"));
    }
};

SP_REGISTER_TEST(ServicePolicyTest)

} // namespace sandpiper::test

#include "service_policy_test.moc"

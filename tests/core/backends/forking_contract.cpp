#include "tests/core/backends/contract.h"

namespace sandpiper::test {

/// Ending a command in the middle of a fork. Podman, Kubernetes and Daytona use the same script as Docker.
class ForkingContract : public Contract
{
    Q_OBJECT

private Q_SLOTS:
    void initTestCase_data() { addHosts({"docker", "local", "ssh"}); }

    void cancellingEndsWhatIsBornAtThatMoment()
    {
        // With 8 MiB to copy, the shell spends most of its time in a fork.
        const std::string forking =
            "trap '' TERM HUP; ballast=x; for n in $(seq 23); do ballast=$ballast$ballast; done;"
            "echo begun; while :; do sleep 500 & kill -9 $!; wait; done 2>/dev/null";
        const size_t before = processCount();
        for (int round = 0; round < 25; ++round) {
            std::stop_source stop;
            const auto cancel = [&stop](std::string_view) {
                stop.request_stop();
                return Result<void>();
            };
            const auto outcome = session->run({.argv = {"sh", "-c", forking}, .output = cancel}, {stop.get_token()});
            QVERIFY2(failedWith(outcome, ErrorKind::Cancelled), errorText(outcome).c_str());
            QCOMPARE(outcome.error().remedy, ""s);
        }
        SP_EVENTUALLY(processCount() == before);
    }
};

SP_REGISTER_TEST(ForkingContract)

} // namespace sandpiper::test

#include "forking_contract.moc"

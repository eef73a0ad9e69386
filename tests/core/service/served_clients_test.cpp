#include "tests/core/service/served_fixture.h"
#include "tests/support/crowd.h"
#include "tests/support/outsider.h"

namespace sandpiper::test {

/// The service as sandboxd's own clients see it.
class ServedClientsTest : public ServedFixture
{
    Q_OBJECT

private Q_SLOTS:
    void theOlderClientsWorkUnchanged_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"sandboxd-own", "sandboxd-own-local"})
            QTest::newRow(kind) << kind;
    }

    void theOlderClientsWorkUnchanged()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(RealService::whyUnavailable());
        QCOMPARE(SP_MUST(start({}, kind.toStdString()).runClient("0.2.29", {SANDPIPER_RIG "/served/older_client.py"})),
                 "done\n"s);
    }

    void theWorkspaceBackendSuitePasses_data() { theOlderClientsWorkUnchanged_data(); }

    void theWorkspaceBackendSuitePasses()
    {
        QFETCH(QString, kind);
        SP_SKIP_IF(RealService::whyUnavailable());
        const char *suite = SANDPIPER_RIG "/served/conformance_test.py";
        const std::string report =
            SP_MUST(start({}, kind.toStdString())
                        .runClient("0.2.37", {"-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", suite}));
        SP_CONTAINS(report, " passed");
        // The one that it may skip is for a sandbox whose user is not root.
        QVERIFY2(!contains(report, " skipped") || (contains(report, " 1 skipped") && contains(report, "root bypasses")),
                 report.c_str());
    }

    void itAnswersAsTheRealOneDoes_data()
    {
        QTest::addColumn<QString>("dialect");
        QTest::newRow("0.2.29") << "exec";
        QTest::newRow("0.2.37") << "run";
    }

    void itAnswersAsTheRealOneDoes()
    {
        QFETCH(QString, dialect);
        SP_SKIP_IF(RealService::whyUnavailable());
        const QStringList script = {SANDPIPER_RIG "/served/replay.py", dialect};
        const std::vector<std::string> theirs =
            split(SP_MUST(RealService("sandboxd-" + dialect.toStdString(), {}).runClient("0.2.37", script)), '\n');
        const std::vector<std::string> ours =
            split(SP_MUST(start({}, "sandboxd-own").runClient("0.2.37", script)), '\n');
        QVERIFY(theirs.size() > 90);
        QCOMPARE(ours.size(), theirs.size());
        for (size_t place = 0; place < theirs.size(); ++place) {
            if (ours[place] != theirs[place])
                qWarning("\nours:   %s\ntheirs: %s", ours[place].c_str(), theirs[place].c_str());
        }
        QVERIFY(ours == theirs);
    }

    void aCrowdLosesNoRequestAndPassesNoCeiling()
    {
        RealService &service = start(Crowd::settings());
        const std::string made = service.home() + "/sandboxes";
        const Crowd crowd = Crowd::visit(
            service, [&made] { return QDir(made.c_str()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).size(); });
        QCOMPARE(crowd.firstLoss, ""s);
        QCOMPARE(crowd.served, Crowd::clients);
        QVERIFY(crowd.turnedAway > 0);
        QVERIFY2(crowd.peakSandboxes > 0 && crowd.peakSandboxes <= Crowd::maxRunning,
                 QByteArray::number(crowd.peakSandboxes));
        QVERIFY(crowd.peakPerTenant > 0 && crowd.peakPerTenant <= Crowd::maxPerTenant);
        QVERIFY(QDir(made.c_str()).isEmpty());
    }
};

SP_REGISTER_TEST(ServedClientsTest)

} // namespace sandpiper::test

#include "served_clients_test.moc"

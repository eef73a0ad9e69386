#include "core/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/faulty_host.h"
#include "tests/support/onlooker.h"

namespace sandpiper::test {

/// Every back end that is reached over a network, with that network failing under it.
class FaultsContract : public QObject
{
    Q_OBJECT

    /// Longer than any back end takes to give up on a silent host.
    static constexpr int maxSilence = 120'000;

    [[nodiscard]] static Call withTimeout() { return Call().within(Milliseconds(waitTimeout)); }
    [[nodiscard]] bool speaksHttp() const { return !m_rig->host->name().starts_with("ssh"); }
    [[nodiscard]] SessionRow row(const Onlooker &onlooker) const { return onlooker.row(m_rig->session.name); }

    /// An SSH host answers a probe from memory.
    [[nodiscard]] Result<void> askHost(const Call &call) const
    {
        if (speaksHttp())
            SP_TRY(m_rig->host->probe(call));
        else
            SP_TRY(SP_TRY(m_rig->host->open(m_rig->session))->run({.argv = {"true"}}, call));
        return {};
    }

    [[nodiscard]] bool heals(const Onlooker &onlooker)
    {
        m_rig->proxy->inject(Fault::None);
        return QTest::qWaitFor(
            [&] {
                m_rig->host->reconnect();
                const SessionRow seen = row(onlooker);
                return onlooker.isLive(m_rig->host->name()) && !seen.staleSince && seen.info.id == m_rig->session.id
                       && seen.info.state == SessionState::Running && askHost(withTimeout());
            },
            waitTimeout);
    }

    std::optional<FaultyHost> m_rig;

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : FaultyHost::kinds) {
            if (isVariantWanted(kind))
                QTest::newRow(kind) << kind;
        }
    }

    void init()
    {
        QFETCH_GLOBAL(QString, kind);
        SP_SKIP_IF(m_rig.emplace().start(kind.toStdString()));
    }

    void cleanup() { m_rig.reset(); }

    // One session for all of them: making one takes longer than the checks.
    void saysWhatIsStaleAndHeals()
    {
        const std::string name = m_rig->host->name();
        const Onlooker onlooker(m_rig->desk.fleet());
        QVERIFY(heals(onlooker));
        std::vector faults = {Fault::Refused, Fault::Reset, Fault::CutShort, Fault::Oversized};
        if (!speaksHttp())
            faults.push_back(Fault::Corrupted);
        for (const Fault fault : faults) {
            m_rig->proxy->inject(fault);
            const Result<void> probed = askHost(withTimeout());
            QVERIFY(!probed);
            QVERIFY2(probed.error().kind != ErrorKind::TimedOut, probed.error().text().c_str());
            SP_EVENTUALLY(row(onlooker).staleSince && onlooker.host(name).problem);
            QVERIFY(onlooker.host(name).problem->message.ends_with('.'));
            QVERIFY(onlooker.isLive("local"));
            QVERIFY(heals(onlooker));
        }

        m_rig->proxy->inject(Fault::Trickle);
        // The first call may still meet the connection that has just been reset.
        Result<void> trickled;
        const auto getsThrough = [&] {
            m_rig->host->reconnect();
            trickled = askHost(withTimeout());
            return trickled && m_rig->host->find(m_rig->session.id, withTimeout());
        };
        QVERIFY2(QTest::qWaitFor(getsThrough, maxSilence), errorText(trickled).c_str());

        for (int round = 0; speaksHttp() && round < 3; ++round) {
            m_rig->proxy->inject(Fault::WrongTypes);
            for (int asked = 0; asked < 15; ++asked) {
                m_rig->host->reconnect();
                const Result<std::vector<SessionInfo>> listed = m_rig->host->list(withTimeout());
                QVERIFY(listed || listed.error().message.ends_with('.'));
                for (const SessionInfo &session : listed.value_or(std::vector<SessionInfo>()))
                    QVERIFY(!session.id.empty());
            }
        }
        QVERIFY(heals(onlooker));

        m_rig->proxy->inject(Fault::Silent);
        SP_REFUSED(TimedOut, askHost(Call().within(200ms)));
        QTRY_VERIFY_WITH_TIMEOUT(row(onlooker).staleSince, maxSilence);
        QVERIFY(heals(onlooker));
    }

    void aChangeWhoseOutcomeIsUnknownIsNotSentAgain()
    {
        const std::shared_ptr<SessionHandle> session = SP_MUST(m_rig->desk.reopen(m_rig->session));
        if (speaksHttp()) {
            m_rig->proxy->inject(Fault::Refused);
            const Result<void> unsent = session->change(Ability::Remove, withTimeout());
            QVERIFY2(!unsent && !contains(unsent.error().remedy, "may have"), errorText(unsent).c_str());

            m_rig->proxy->inject(Fault::LostAnswer);
            const Result<void> removed = session->change(Ability::Remove, withTimeout());
            QVERIFY2(failedWith(removed, ErrorKind::Unreachable), errorText(removed).c_str());
            SP_CONTAINS(removed.error().remedy, "may have");
            QCOMPARE(m_rig->proxy->answersLost(), 1);
            return;
        }

        const ByteSink resetOnOutput = [this](std::string_view) {
            m_rig->proxy->inject(Fault::None);
            return Result<void>();
        };
        const Result<CommandOutcome> ran = session->run(
            {.argv = {"sh", "-c", "echo ran >>runs; echo begun; sleep 20"}, .output = resetOnOutput}, withTimeout());
        QVERIFY2(failedWith(ran, ErrorKind::Unreachable), errorText(ran).c_str());
        QTRY_COMPARE_WITH_TIMEOUT(shell(*session, "cat runs").value_or(""), "ran\n"s, waitTimeout);
    }
};

SP_REGISTER_TEST(FaultsContract)

} // namespace sandpiper::test

#include "faults_contract.moc"

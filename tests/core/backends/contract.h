#pragma once

#include "tests/support/checks.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

/// The base of the contract suite: what every back end must do for each ability that it claims. Each test runs once
/// for each back end, with a new session.
class Contract : public QObject
{
    Q_OBJECT

protected:
    /// The back ends that claim the ability under test.
    static void addHosts(const std::vector<const char *> &hosts)
    {
        QTest::addColumn<QString>("host");
        for (const char *host : hosts) {
            if (isVariantWanted(host))
                QTest::newRow(host) << host;
        }
    }

    /// Changes the session's state and takes a fresh handle.
    [[nodiscard]] Result<void> change(Ability action)
    {
        SP_TRY(session->change(action, {}));
        session = SP_TRY(desk->reopen(session->info()));
        return {};
    }

    [[nodiscard]] std::string at(const std::string &name) const { return session->info().workDir + "/" + name; }

    /// Sets files up with a shell in the work directory: the sandbox's own, or for a folder this computer's.
    Result<std::string> arrange(const std::string &script)
    {
        if (session->allows(Ability::Commands))
            return shell(*session, script);
        return shellIn(session->info().workDir, script);
    }

    /// Runs the checks while the session is running, and again after it has stopped. A stopped pod has no files to
    /// read, and a service stores only a lesser view, which has tests of its own.
    void awakeAndAsleep(const std::function<void()> &checks)
    {
        checks();
        if (QTest::currentTestFailed() || !session->allows(Ability::Stop) || !session->allows(Ability::StoredFiles)
            || session->info().traits->useResetsIdleTimer)
            return;
        SP_MUST(change(Ability::Stop));
        checks();
        QCOMPARE(SP_MUST(desk->reopen(session->info()))->info().state, SessionState::Stopped);
    }

    /// Where the host lists none, they are counted from inside.
    [[nodiscard]] size_t processCount() const
    {
        if (session->allows(Ability::Processes))
            return session->processes({}).value_or(std::vector<Process>()).size();
        // There a command of ours has helpers that come and go.
        if (session->info().host == "daytona")
            return split(desk->daytona().run(session->info().id, "echo /proc/[0-9]*"), ' ').size();
        return split(shell(*session, "echo /proc/[0-9]*").value_or(""), ' ').size();
    }

    std::unique_ptr<Desk> desk;
    std::shared_ptr<SessionHandle> session;

private Q_SLOTS:
    void init()
    {
        QFETCH_GLOBAL(QString, host);
        desk = std::make_unique<Desk>();
        SP_SKIP_IF(desk->addHost(host.toStdString()));
        session = SP_MUST(desk->create(host.toStdString()));
    }

    void cleanup()
    {
        session.reset();
        desk.reset();
    }
};

} // namespace sandpiper::test

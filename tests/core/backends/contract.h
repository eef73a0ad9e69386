#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"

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

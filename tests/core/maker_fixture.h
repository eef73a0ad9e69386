#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// Runs each test on a new desk, once for every kind of host that makes sandboxes by a profile.
class MakerFixture : public QObject
{
    Q_OBJECT

protected:
    Result<std::shared_ptr<SessionHandle>> createBy(const std::string &profile, const std::string &workspace = {})
    {
        return m_desk->create(m_host,
                              {.workspace = workspace, .profile = m_desk->fleet().profiles().load(profile).value()});
    }

    std::string m_host;
    std::unique_ptr<Desk> m_desk;

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"docker", "podman", "local"})
            QTest::newRow(host) << host;
    }

    void init()
    {
        QFETCH_GLOBAL(QString, host);
        m_host = host.toStdString();
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost(m_host));
    }

    void cleanup() { m_desk.reset(); }
};

} // namespace sandpiper::test

#pragma once

#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// The base of the tests on real sandboxd releases. Each test runs once for each, and starts the service itself.
class ServiceFixture : public QObject
{
    Q_OBJECT

protected:
    static void addReleases(const std::vector<const char *> &kinds)
    {
        QTest::addColumn<QString>("kind");
        for (const char *name : kinds)
            QTest::newRow(name) << name;
    }

    /// With room for one sandbox, so that opening a session puts the one before to sleep.
    static RealService::Settings crowded(RealService::Settings more = {})
    {
        more.insert({{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}});
        return more;
    }

    RealService &start(const RealService::Settings &settings = {})
    {
        std::ignore = desk->addHost(kind, settings);
        host = desk->fleet().host(kind).value();
        return desk->service();
    }

    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> find(const std::string &id,
                                                              FileView view = FileView::Passive) const
    {
        return host->find(id, {}, view);
    }

    /// "agent: ls → exit 0" for each of a session's events, oldest first.
    [[nodiscard]] std::string record(const std::string &id) const
    {
        std::string all;
        for (const ActivityEvent &event : desk->activity({.host = kind, .id = id})) {
            if (!event.sessionId.empty())
                all += std::string(nameOf(event.actor)) + ": " + event.summary + (event.outcome().empty() ? "" : " → ")
                       + event.outcome() + "\n";
        }
        return all;
    }

    std::string kind;
    std::unique_ptr<Desk> desk;
    std::shared_ptr<HostHandle> host;

private Q_SLOTS:
    void init()
    {
        SP_SKIP_IF(RealService::whyUnavailable());
        kind = static_cast<const QString *>(QTest::qGlobalData("kind", QMetaType::QString))->toStdString();
        desk = std::make_unique<Desk>();
    }

    void cleanup()
    {
        host.reset();
        desk.reset();
    }
};

} // namespace sandpiper::test

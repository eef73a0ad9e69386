#pragma once

#include "core/gate/permission_manager.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

#include <QJsonArray>

#include <future>

namespace sandpiper::test {

/// The base of the tests of `sandpiperctl serve`. Each starts the service itself, on built-in sandboxes unless it needs
/// an engine.
class ServedFixture : public QObject
{
    Q_OBJECT

protected:
    using Reply = RealService::Reply;

    RealService &start(const RealService::Settings &settings = {}, const std::string &kind = "sandboxd-own-local")
    {
        std::ignore = desk->addHost(kind, settings);
        host = desk->fleet().host(kind).value();
        return desk->service();
    }

    Reply post(const std::string &target, const std::string &body = {}, const std::string &token = serviceToken)
    {
        return desk->service().send("POST", target, json(body), token);
    }

    Reply put(const std::string &target, const std::string &body, const std::string &token = serviceToken)
    {
        return desk->service().send("PUT", target, json(body), token);
    }

    std::future<Reply> postMeanwhile(const std::string &target, const std::string &body)
    {
        return std::async(std::launch::async, [=, this] { return post(target, body); });
    }

    qsizetype runningIn(const std::string &id)
    {
        return desk->service().ask("GET", "/sessions/" + id + "/events").value("running").toArray().size();
    }

    std::unique_ptr<Desk> desk;
    std::shared_ptr<HostHandle> host;

private Q_SLOTS:
    void init()
    {
        desk = std::make_unique<Desk>();
        SP_SKIP_IF(desk->addHost("local"));
    }

    void cleanup()
    {
        host.reset();
        desk.reset();
    }
};

} // namespace sandpiper::test

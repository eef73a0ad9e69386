#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/onlooker.h"
#include "tests/support/outsider.h"
#include "tests/support/relay.h"

#include <QDir>

namespace sandpiper::test {

/// A real engine behind a link that breaks, hangs or demands a certificate.
class EngineLinkTest : public QObject
{
    Q_OBJECT

    std::string m_kind;

private Q_SLOTS:
    void init()
    {
        m_kind = whyNoEngine("docker").empty() ? "docker" : "podman";
        SP_SKIP_IF(whyNoEngine(m_kind));
        SP_SKIP_IF(Relay::whyUnavailable());
    }

    void reconnectsResynchronisesAndMarksTheGap()
    {
        Desk desk;
        Outsider outsider(m_kind);
        const std::string stays = uniqueName();
        const std::string goes = uniqueName();
        const std::string comes = uniqueName();
        SP_MUST(outsider.start(stays));
        SP_MUST(outsider.start(goes));
        Relay relay("UNIX-LISTEN:" + desk.scratch("link.sock") + ",unlink-early", engineUrl(m_kind));
        SP_MUST(desk.fleet().saveHost({"far", "unix://" + desk.scratch("link.sock")}, {}, {}));
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.isLive("far"));

        relay.cut();
        SP_EVENTUALLY(onlooker.host("far").health == HostHealth::Offline);
        QVERIFY(onlooker.row(goes).staleSince);
        outsider.remove(goes);
        SP_MUST(outsider.act(stays, "pause"));
        SP_MUST(outsider.start(comes));

        relay.start();
        SP_EVENTUALLY(onlooker.isLive("far"));
        QVERIFY(onlooker.row(goes).info.id.empty());
        QVERIFY(!onlooker.row(stays).staleSince);
        QCOMPARE(onlooker.row(stays).info.state, SessionState::Paused);
        QCOMPARE(onlooker.row(comes).info.state, SessionState::Running);
        const auto has = [&](const char *summary) {
            return std::ranges::any_of(desk.activity(onlooker.row(stays).info),
                                       [&](const ActivityEvent &event) { return event.summary.starts_with(summary); });
        };
        SP_EVENTUALLY(has("Not watching for") && has("Paused"));
    }

    void aHostThatHangsKeepsItsRowsAndHoldsUpNoOther()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("folder"));
        Outsider outsider(m_kind);
        const std::string name = uniqueName();
        SP_MUST(outsider.start(name));
        Relay relay("UNIX-LISTEN:" + desk.scratch("link.sock"), engineUrl(m_kind));
        SP_MUST(desk.fleet().saveHost({"far", "unix://" + desk.scratch("link.sock")}, {}, {}));
        const Onlooker onlooker(desk.fleet());
        SP_EVENTUALLY(onlooker.isLive("far"));

        relay.freeze();
        const auto folder = SP_MUST(desk.create("folder"));
        SP_EVENTUALLY(onlooker.row(folder->info().name).info.state == SessionState::Folder);
        SP_EVENTUALLY(onlooker.host("far").health == HostHealth::Offline);
        QCOMPARE(onlooker.host("far").problem->kind, ErrorKind::TimedOut);
        QVERIFY(onlooker.row(name).staleSince);
        QVERIFY(onlooker.isLive("folder"));

        relay.thaw();
        SP_EVENTUALLY(onlooker.isLive("far"));
    }

    void worksOverTlsWithAClientCertificate()
    {
        Desk desk;
        const std::string keys = desk.scratch("keys");
        QVERIFY(makeCertificates(keys));
        QVERIFY(makeCertificates(desk.scratch("strangers")));
        const Relay relay("OPENSSL-LISTEN:0,bind=127.0.0.1,verify=1,cert=" + keys + "/server.pem,key=" + keys
                              + "/server-key.pem,cafile=" + keys + "/ca.pem",
                          engineUrl(m_kind));
        const std::string url = "tcp://127.0.0.1:" + std::to_string(relay.port());
        const auto config = [&](const std::string &folder) {
            return HostConfig{"far", url, false, {{"tls_folder", desk.scratch(folder)}}};
        };

        Outsider outsider(m_kind);
        const std::string id = SP_MUST(outsider.start(uniqueName()));
        SP_MUST(desk.fleet().saveHost(config("keys"), {}, {}));
        const auto session = SP_MUST(desk.reopen({.host = "far", .id = id}));
        const std::string bytes = arbitraryBytes(300'000);
        SP_MUST(session->write("/workspace/data", Content::of(bytes), {}));
        QVERIFY(SP_MUST(contentsOf(*session, "/workspace/data")) == bytes);

        SP_REFUSED(Denied, desk.fleet().test(config("strangers"), {}));
        QVERIFY(!desk.fleet().test({"far", url}, {}));
        QDir().mkpath(desk.scratch("anonymous").c_str());
        SP_REFUSED(Invalid, desk.fleet().test(config("anonymous"), {}));
        QVERIFY(QFile::copy((keys + "/ca.pem").c_str(), desk.scratch("anonymous/ca.pem").c_str()));
        QVERIFY(!desk.fleet().test(config("anonymous"), {}));
    }
};

SP_REGISTER_TEST(EngineLinkTest)

} // namespace sandpiper::test

#include "engine_link_test.moc"

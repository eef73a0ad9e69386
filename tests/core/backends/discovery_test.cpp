#include "core/backends/engine/discovery.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// Only files are read, and only the test's own.
class DiscoveryTest : public QObject
{
    Q_OBJECT

    std::vector<FoundHost> engines(std::map<std::string, std::string> variables = {})
    {
        variables["HOME"] = m_desk->scratch("home");
        variables["XDG_RUNTIME_DIR"] = m_desk->scratch("user-run");
        return engine::findEngines(Environment(variables), m_desk->scratch("run"));
    }

    void addContext(const std::string &name, const std::string &url)
    {
        writeFile(m_desk->scratch("home/.docker/contexts/meta/hash-" + name + "/meta.json"),
                  json("{'Name': '") + name + json("', 'Endpoints': {'docker': {'Host': '") + url + json("'}}}"));
    }

    void chooseContext(const std::string &name)
    {
        writeFile(m_desk->scratch("home/.docker/config.json"), json("{'currentContext': '") + name + "\"}");
    }

    std::unique_ptr<Desk> m_desk;

private Q_SLOTS:
    void init() { m_desk = std::make_unique<Desk>(); }
    void cleanup() { m_desk.reset(); }

    void findsNothingOnABareMachine() { QVERIFY(engines().empty()); }

    void usesTheDefaultSocketWithoutSettingsOrWithTheDefaultContext()
    {
        writeFile(m_desk->scratch("run/docker.sock"), "");
        QCOMPARE(engines().at(0).config.url, "unix://" + m_desk->scratch("run/docker.sock"));
        chooseContext("default");
        QCOMPARE(engines().at(0).source, "the default socket"s);
    }

    void findsRootlessSockets()
    {
        writeFile(m_desk->scratch("user-run/docker.sock"), "");
        writeFile(m_desk->scratch("user-run/podman/podman.sock"), "");
        const std::vector<FoundHost> found = engines();
        QCOMPARE(found.size(), 2U);
        QCOMPARE(found[0].config.url, "unix://" + m_desk->scratch("user-run/docker.sock"));
        QCOMPARE(found[0].source, "the rootless socket"s);
        QCOMPARE(found[1].config.name, "podman"s);
        QCOMPARE(engines({{"DOCKER_HOST", found[1].config.url}}).size(), 1U);
    }

    void ranksItsSourcesAsTheDockerCommandDoes()
    {
        writeFile(m_desk->scratch("run/docker.sock"), "");
        addContext("work", "tcp://work.invalid:2376");
        addContext("lab", "unix:///lab.sock");
        writeFile(m_desk->scratch("home/.docker/contexts/tls/hash-work/docker/ca.pem"), "");
        chooseContext("work");

        QCOMPARE(engines().at(0).source, "Docker context “work”"s);
        QVERIFY(engines().at(0).config.option("tls_folder").ends_with("hash-work/docker"));
        QCOMPARE(engines({{"DOCKER_CONTEXT", "lab"}}).at(0).config.url, "unix:///lab.sock"s);
        const FoundHost chosen =
            engines({{"DOCKER_CONTEXT", "lab"}, {"DOCKER_HOST", "tcp://h.invalid"}, {"DOCKER_TLS_VERIFY", "1"}}).at(0);
        QCOMPARE(chosen.source, "DOCKER_HOST"s);
        QCOMPARE(chosen.config.option("tls_folder"), m_desk->scratch("home/.docker"));
    }

    void aContextThatSkipsVerificationStillUsesTlsAndIsMarked()
    {
        writeFile(
            m_desk->scratch("home/.docker/contexts/meta/a/meta.json"),
            json("{'Name': 'far', 'Endpoints': {'docker': {'Host': 'tcp://127.0.0.1:1', 'SkipTLSVerify': true}}}"));
        SP_MUST(m_desk->fleet().saveHost(engine::dockerContexts(m_desk->environment()).at(0).config, {}, {}));
        const std::shared_ptr<HostHandle> host = SP_MUST(m_desk->fleet().host("far"));
        SP_CONTAINS(host->caution(), "not checked");
        SP_CONTAINS(errorText(host->probe({})), "https://");
    }

    void aMissingContextIsReportedNotReplaced()
    {
        writeFile(m_desk->scratch("run/docker.sock"), "");
        chooseContext("gone");
        QCOMPARE(engines().at(0).config.url, ""s);
        SP_CONTAINS(engines().at(0).source, "does not exist");
    }
};

SP_REGISTER_TEST(DiscoveryTest)

} // namespace sandpiper::test

#include "discovery_test.moc"

#include "core/backends/kubernetes/kubeconfig.h"
#include "core/backends/kubernetes/login_attempt.h"
#include "tests/core/backends/cluster_fixture.h"

#include <sys/stat.h>

namespace sandpiper::test {

class ClusterLoginTest : public ClusterFixture
{
    Q_OBJECT

    Result<std::string> probeAs(const std::string &user, const std::string &place = {})
    {
        return SP_TRY(logInAs(user, place))->probe({});
    }

    static std::string onlyListing() { return "- {apiGroups: [''], resources: [pods], verbs: [get, list]}"; }

private Q_SLOTS:
    void filesAreMergedAsKubectlMergesThem()
    {
        writeFile(desk->scratch("a/config"),
                  "\xef\xbb\xbf"
                  "current-context: arn:x/one\r\ncontexts:\r\n- name: arn:x/one\r\n  context: "
                  "{cluster: c, user: u, namespace: first}\r\n");
        writeFile(desk->scratch("b/config"),
                  "current-context: two\ncontexts: [{name: 'arn:x/one', context: {cluster: no}}, {name: two, context: "
                  "{cluster: c}}]\nclusters: [{name: c, cluster: {certificate-authority: ca}}]\nusers: [{name: u}]");
        const Environment environment(std::map<std::string, std::string>{
            {"KUBECONFIG", desk->scratch("a/config") + ":/no/such:" + desk->scratch("b/config")}});
        const kubernetes::Kubeconfig config = SP_MUST(kubernetes::Kubeconfig::load({}, environment));
        QCOMPARE(SP_MUST(config.resolve("")).space, "first"s);
        QCOMPARE(SP_MUST(config.resolve("arn:x/one/other")).space, "other"s);
        QCOMPARE(SP_MUST(config.resolve("two")).space, "default"s);
        const kubernetes::Context two = SP_MUST(config.resolve("two"));
        QCOMPARE(JsonView(two.cluster)["certificate-authority"].text(), desk->scratch("b/ca"));
        SP_CONTAINS(errorText(config.resolve("three")), "Available contexts: arn:x/one, two.");

        for (const char *text : {"users: [{token: 'hunter2", "hunter2", "a: &a [*a, hunter2]"}) {
            writeFile(desk->scratch("a/config"), text);
            const std::string said = errorText(kubernetes::Kubeconfig::load({}, environment));
            QVERIFY2(contains(said, "a/config is not") && !contains(said, "hunter2"), said.c_str());
        }
    }

    void certificatesAndTokensAreCheckedBothWays()
    {
        const auto inBase64 = [](const char *name) {
            return encodeBase64(readFile(RealCluster::file(name), mebibyte).value());
        };
        const std::string user =
            "client-certificate-data: " + inBase64("admin.crt") + ", client-key-data: " + inBase64("admin.key");
        SP_CONTAINS(SP_MUST(probeAs(user)), "namespace " + cluster().space());
        const std::string server = "server: '" + RealCluster::server() + "', ";
        SP_MUST(probeAs(user, server + "tls-server-name: api.rig"));
        SP_CONTAINS(errorText(probeAs(user, server + "tls-server-name: other.rig")), "certificate");
        SP_CONTAINS(errorText(probeAs("token: wrong")), "refused the credentials");
        SP_REFUSED(Unsupported, probeAs(user + ", as: someone"));

        writeFile(desk->scratch("kube/token"), SP_MUST(cluster().tokenFor("reader", onlyListing())) + "\n");
        SP_EVENTUALLY(probeAs("tokenFile: token").has_value());
        SP_CONTAINS(errorText(desk->create("kubernetes")), ":reader create persistentvolumeclaims.");
    }

    void aPluginIsRunAgainWhenItsTokenExpires()
    {
        const std::string token = SP_MUST(cluster().tokenFor("reader", onlyListing()));
        const std::string plugin = desk->scratch("kube/plugin");
        const std::string answer = json("{'status': {'token': '%s', 'expirationTimestamp': '%s'}}");
        writeFile(plugin, "#!/bin/sh\nprintf x >>\"$0.runs\"; printf '" + answer + "' \"$TOKEN\" \"$1\"\n");
        QCOMPARE(chmod(plugin.c_str(), 0700), 0);
        const auto until = [&](const std::string &year) {
            return "exec: {command: ./plugin, args: ['" + year
                   + "-01-01T00:00:00Z'], env: [{name: TOKEN, value: " + token + "}]}";
        };
        const auto runs = [&] { return readFile(plugin + ".runs", kibibyte).value_or("").size(); };
        for (const std::string year : {"2200", "2001"}) {
            const std::shared_ptr<HostHandle> host = SP_MUST(logInAs(until(year)));
            SP_EVENTUALLY(host->probe({}).has_value());
            const size_t before = runs();
            SP_MUST(host->probe({}));
            QCOMPARE(runs() > before, year == "2001");
        }
        const std::string said = errorText(probeAs("exec: {command: no-such-plugin, installHint: Ask your team}"));
        SP_CONTAINS(said, desk->variables().at("PATH"));
        SP_CONTAINS(said, "Ask your team");
    }

    void aSlowPluginIsShownAndNotStartedOver()
    {
        const std::string plugin = desk->scratch("kube/plugin");
        writeFile(plugin + ".answer",
                  json("{'status': {'token': '" + SP_MUST(cluster().tokenFor("reader", onlyListing())) + "'}}"));
        writeFile(plugin, "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >>\"$0.runs\"; echo Enter the code AB-12 >&2\n"
                          "until [ -e \"$0.go\" ]; do sleep 0.1; done; cat \"$0.answer\"\n");
        QCOMPARE(chmod(plugin.c_str(), 0700), 0);
        SP_MUST(logInAs("exec: {command: ./plugin, provideClusterInfo: true}",
                        "server: '" + RealCluster::server()
                            + "', tls-server-name: api.rig, extensions: [{name: client.authentication.k8s.io/exec, "
                              "extension: {audience: us}}]"));

        std::atomic<int> notices = 0;
        Fleet fleet(desk->environment(), false,
                    [&notices](const Question &question, const Call &) -> Result<std::string> {
                        notices += question.kind == Question::Kind::Notice && contains(question.text, "AB-12") ? 1 : 0;
                        return "";
                    });
        SP_MUST(fleet.reload());
        const std::shared_ptr<HostHandle> host = SP_MUST(fleet.host("kubernetes"));
        SP_EVENTUALLY(contains(errorText(host->probe(Call().within(200ms))), "AB-12") && notices == 1);
        host->reconnect();
        SP_CONTAINS(errorText(host->probe(Call().within(200ms))), "has not finished yet");
        writeFile(plugin + ".go", "");
        SP_EVENTUALLY(host->probe({}).has_value());
        const std::string runs = SP_MUST(readFile(plugin + ".runs", mebibyte));
        QCOMPARE(split(runs, '\n').size(), 1U);
        QVERIFY(contains(runs, json("'config':{'audience':'us'}")) && contains(runs, "api.rig"));
    }

    void aLoginThatAPersonRefusedIsNotAskedForAgain()
    {
        const std::string plugin = desk->scratch("kube/plugin");
        writeFile(plugin, "#!/bin/sh\nprintf x >>\"$0.runs\"; echo Enter the code >&2\n"
                          "until [ -e \"$0.go\" ]; do sleep 0.1; done; echo Declined >&2; exit 1\n");
        QCOMPARE(chmod(plugin.c_str(), 0700), 0);
        SP_MUST(logInAs("exec: {command: ./plugin}"));
        Fleet fleet(desk->environment(), false, [&plugin](const Question &, const Call &) -> Result<std::string> {
            writeFile(plugin + ".go", "");
            return "";
        });
        SP_MUST(fleet.reload());
        const std::shared_ptr<HostHandle> host = SP_MUST(fleet.host("kubernetes"));
        SP_CONTAINS(errorText(host->probe({})), "Enter the code Declined");

        sleepFor(kubernetes::LoginAttempt::retryDelay, {});
        SP_REFUSED(Denied, host->probe({}));
        QCOMPARE(SP_MUST(readFile(plugin + ".runs", kibibyte)), "x"s);
        host->reconnect();
        SP_REFUSED(Denied, host->probe({}));
        QCOMPARE(SP_MUST(readFile(plugin + ".runs", kibibyte)), "xx"s);
    }

    void theRoleInTheManualIsEnough()
    {
        const std::string user = "token: " + SP_MUST(cluster().tokenFor("operator", roleInTheManual()));
        SP_EVENTUALLY(probeAs(user).has_value());
        const Onlooker onlooker(desk->fleet());
        const auto session =
            SP_MUST(desk->create("kubernetes", {.name = "a", .network = NetworkAccess{NetworkAccess::None}}));
        QCOMPARE(SP_MUST(shell(*session, "ls /var/run/secrets 2>/dev/null; echo ran")), "ran\n"s);
        SP_MUST(session->readLogs({.output = [](std::string_view) { return Result<void>(); }}, {}));
        SP_EVENTUALLY(onlooker.row("a").info.state == SessionState::Running);
        QCOMPARE(onlooker.host("kubernetes").note, ""s);
        SP_CONTAINS(SP_MUST(cluster().kubectl("get networkpolicies -o name")), "sandpiper-");
        SP_MUST(session->change(Ability::Remove, {}));
        QCOMPARE(SP_MUST(cluster().kubectl("get pods,persistentvolumeclaims,networkpolicies -o name")), ""s);
    }
};

SP_REGISTER_TEST(ClusterLoginTest)

} // namespace sandpiper::test

#include "cluster_login_test.moc"

#include "tests/cli/control_fixture.h"
#include "tests/support/outsider.h"

#include <QJsonObject>

namespace sandpiper::test {

class ContainmentCommandsTest : public ControlFixture
{
    Q_OBJECT

    /// Empty if there is no such profile.
    QString sourceOf(const QString &profile)
    {
        const QJsonArray profiles = control({"profile", "ls", "--json"}).array();
        for (const QJsonValue entry : profiles) {
            if (entry["name"] == profile)
                return entry["source"].toString();
        }
        return {};
    }

private Q_SLOTS:
    void makesEditsAndRemovesProfiles()
    {
        QCOMPARE(control({"profile", "set", "small", "--like", "standard", "memory=96m"}).status, 0);
        QCOMPARE(sourceOf("small"), u"yours");
        const std::string shown = control({"profile", "show", "small"}).output;
        SP_CONTAINS(shown, "96");

        const Reply refused = control({"profile", "set", "small", "memory=plenty"});
        QVERIFY(refused.status > 0);
        SP_CONTAINS(refused.errors, "plenty");
        QCOMPARE(control({"profile", "show", "small"}).output, shown);

        QCOMPARE(control({"profile", "rm", "small"}).status, 0);
        QVERIFY(sourceOf("small").isEmpty());
    }

    void removingAnEditedProfileBringsBackTheShippedOne()
    {
        QCOMPARE(control({"profile", "set", "standard", "memory=96m"}).status, 0);
        QCOMPARE(sourceOf("standard"), u"edited");
        QCOMPARE(control({"profile", "rm", "standard"}).status, 0);
        QCOMPARE(sourceOf("standard"), u"built-in");
    }

    void changesALimitAndReadsItBack()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        const QString session = ("docker/" + SP_MUST(desk->create("docker"))->info().name).c_str();
        QCOMPARE(control({"limits", session, "memory=96m"}).status, 0);
        SP_CONTAINS(control({"limits", session}).output, "96");
    }

    void verifyTellsByItsStatusWhetherTheSandboxHolds()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        const auto verify = [&](const QString &profile) {
            return control({"verify", "docker", "--image", testImage().c_str(), "--profile", profile, "--json"});
        };
        const Reply held = verify("locked-down");
        QVERIFY2(held.status == 0, (held.output + held.errors).c_str());
        QCOMPARE(held.array().size(), 24);

        QCOMPARE(control({"profile", "set", "loose", "--like", "locked-down", "user=0"}).status, 0);
        const Reply loose = verify("loose");
        QCOMPARE(loose.status, 1);
        SP_CONTAINS(loose.output, json("'fail'"));
        SP_CONTAINS(loose.output, "Recreate the sandbox as another user");
    }

    void aBuiltInSandboxSaysSoWhereItHasNoControlGroups()
    {
        SP_SKIP_IF(getuid() == 0 ? desk->addHost("local") : "hiding the control groups needs root"s);
        const auto without = [this](const QStringList &arguments) {
            const QString hide = "mount -t tmpfs none /sys/fs/cgroup && exec $0 $@";
            return control(QStringList{"--mount", "sh", "-c", hide, program()} + arguments, {}, "unshare");
        };
        SP_CONTAINS(without({"new", "local", "--name", "box"}).errors, "(memory, processes) are not enforced");
        QVERIFY(control({"ps", "--json"}).array().at(0)["memory_limit_bytes"].isNull());
        SP_CONTAINS(without({"verify", "local/box"}).output, "It has no memory limit.");

        QCOMPARE(control({"stop", "local/box"}).status, 0);
        QCOMPARE(control({"start", "local/box"}).status, 0);
        QCOMPARE(control({"ps", "--json"}).array().at(0)["memory_limit_bytes"].toInteger(), qint64(gibibyte));
    }

    void aBackgroundCommandOutlivesTheCommandLine()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(desk->create("local", {.name = "box"}));
        QCOMPARE(control({"exec", "local/box", "--background", "--", "sh", "-c", "sleep 1; echo done"}).output, "1\n"s);
        QCOMPARE(control({"job", "read", "local/box", "1", "--follow"}).output, "done\n"s);
        QCOMPARE(control({"job", "ls", "local/box", "--json"}).array().at(0)["exit_code"], 0);
    }

    void aPrintedRulesetCanBeChecked()
    {
        writeFile(desk->scratch("rules.json"), control({"policy", "rules", "--preset", "Default"}).output);
        QCOMPARE(control({"policy", "check", "--ruleset", "rules.json", "read", "a/.env"}).output,
                 "deny\nBy rule 1 (**/.env): It may hold a secret\n"s);
        QCOMPARE(control({"policy", "check", "--preset", "default", "execute", "[a,b]"}).output,
                 "ask\nBy the default for execute\n"s);
        QCOMPARE(control({"policy", "check", "read", "a"}).status, 2);
        QCOMPARE(control({"policy", "check", "--preset", "default", "delete", "a"}).status, 2);
    }

    void cleaningUpNeedsAYes()
    {
        SP_SKIP_IF(desk->addHost("local"));
        SP_MUST(SP_MUST(desk->create("local", {.name = "box"}))->change(Ability::Stop, {}));
        SP_CONTAINS(control({"clean", "local", "--stopped-for", "0"}).errors, "--yes");
        QCOMPARE(control({"clean", "local", "--stopped-for", "0", "--dry-run", "--json"}).array().size(), 1);
        QCOMPARE(control({"clean", "local", "--stopped-for", "0", "--yes"}).status, 0);
        QVERIFY(control({"ps", "--json"}).array().isEmpty());
    }

    void theDoctorNamesAMissingImage()
    {
        SP_SKIP_IF(desk->addHost("docker"));
        QCOMPARE(control({"doctor", "docker", "--image", testImage().c_str()}).status, 0);
        const Reply missing = control({"doctor", "docker", "--image", "localhost/sandpiper-test-missing:1", "--json"});
        QCOMPARE(missing.status, 1);
        QCOMPARE(missing.array().at(0)["problem"].toString(), u"image-missing");
    }
};

SP_REGISTER_TEST(ContainmentCommandsTest)

} // namespace sandpiper::test

#include "containment_commands_test.moc"

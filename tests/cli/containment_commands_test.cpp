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

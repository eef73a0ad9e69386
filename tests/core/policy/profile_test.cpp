#include "core/base/system/disk.h"
#include "core/policy/profile_fields.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

class ProfileTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void everySettingComesBackAsItWasSaved()
    {
        Desk desk;
        const ProfileStore store = desk.fleet().profiles();
        Profile profile{"mine"};
        for (const auto &[key, text] : std::map<std::string, std::string>{{"description", "Mine, “quoted”"},
                                                                          {" Memory", "1500m"},
                                                                          {"cpus", "0.25"},
                                                                          {"cpu_shares", "512"},
                                                                          {"processes", "NONE"},
                                                                          {"network", "AllowList"},
                                                                          {"allowlist", "PyPI.org\n*.a.b:22"},
                                                                          {"user", "agent:1000"},
                                                                          {"oci_runtime", "runsc"},
                                                                          {"drop_capabilities", "true"},
                                                                          {"add_capabilities", "cap_chown\r\n\n KILL "},
                                                                          {"no_new_privileges", "false"},
                                                                          {"pinned_image", "true"},
                                                                          {"read_only_root", "true"},
                                                                          {"tmpfs", "/tmp/ : 4097"},
                                                                          {"mounts", "~/a b:/in:RW"},
                                                                          {"project", "true"},
                                                                          {"environment", "A=b=c"},
                                                                          {"init", "false"},
                                                                          {"remove_on_stop", "true"}})
            SP_MUST(setProfileField(profile, key, text));
        for (const ProfileField &field : profileFields())
            QVERIFY2(field.get(profile) != field.get({}), field.key.data());
        QCOMPARE(profile.addedCapabilities, (std::vector{"CHOWN"s, "KILL"s}));
        SP_MUST(store.save(profile, std::nullopt, {}));
        QVERIFY(SP_MUST(store.load("mine")) == profile);
    }

    void aWrongSettingIsNamed()
    {
        for (const auto &[key, text] : std::multimap<std::string, std::string>{{"memory", ""},
                                                                               {"memory", "512"},
                                                                               {"cpus", "1,5"},
                                                                               {"cpus", "nan"},
                                                                               {"processes", "-1"},
                                                                               {"network", "bridge"},
                                                                               {"user", "--privileged"},
                                                                               {"add_capabilities", "ALL"},
                                                                               {"tmpfs", "/proc/x:1m"},
                                                                               {"tmpfs", "tmp:1m"},
                                                                               {"mounts", "/a:/"},
                                                                               {"mounts", "/a:/b:shared"},
                                                                               {"environment", "hunter2"},
                                                                               {"init", "yes"},
                                                                               {"memroy", "1g"}}) {
            Profile profile;
            const Result<void> set = setProfileField(profile, key, text);
            QVERIFY(failedWith(set, ErrorKind::Invalid));
            SP_CONTAINS(errorText(set), key);
            QVERIFY(!contains(errorText(set), "hunter2"));
        }
        SP_REFUSED(Invalid, checkProfile({.mounts = {{"/a", "/workspace"}}}));
    }

    void aFileStandsInForABuiltInOneAndIsNeverWrittenOverUnread()
    {
        Desk desk;
        const ProfileStore store = desk.fleet().profiles();
        QCOMPARE(store.list().size(), 4U);
        const Profile standard = SP_MUST(store.load("Standard"));
        SP_REFUSED(Conflict, store.save(standard, std::nullopt, {}));

        writeFile(store.fileOf("standard"), "\xef\xbb\xbf" + json("{'Version': 1.0,\r\n 'MEMORY': ' 2g ', 'cpus': 2}"));
        QCOMPARE(SP_MUST(store.load("standard")).limits, (ResourceLimits{2 * gibibyte, 2.0, 512}));
        SP_REFUSED(Conflict, store.save(standard, standard, {}));
        for (const std::string &text : {json("{'version': 2}"), json("{'version': 1, 'network': ['x', 1]}"), "{"s}) {
            writeFile(store.fileOf("standard"), text);
            SP_CONTAINS(errorText(store.load("standard")), "standard.json");
            QVERIFY(!store.save(standard, standard, {}));
            QCOMPARE(SP_MUST(readFile(store.fileOf("standard"), kibibyte)), text);
        }
        SP_MUST(store.remove("standard"));
        QVERIFY(SP_MUST(store.load("standard")) == standard);
    }
};

SP_REGISTER_TEST(ProfileTest)

} // namespace sandpiper::test

#include "profile_test.moc"

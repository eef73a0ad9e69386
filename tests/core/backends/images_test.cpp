#include "core/gate/host_cleaner.h"
#include "core/gate/host_images.h"
#include "core/review/take.h"
#include "tests/support/checks.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

/// Pulling from the rig's registry, and building with real apt and pip.
class ImagesTest : public QObject
{
    Q_OBJECT

    ImageProgressSink hearing()
    {
        return [this](const ImageProgress &progress) { m_heard += progress.step + "\n"; };
    }

    Result<Image> make(const Runtime &runtime)
    {
        return m_images->make(runtime, hearing(), {}).map([this](const Image &image) {
            m_outsider->adoptImage(image.name);
            return image;
        });
    }

    std::string m_host;
    std::unique_ptr<Outsider> m_outsider;
    std::unique_ptr<Desk> m_desk;
    std::unique_ptr<HostImages> m_images;
    std::string m_heard;

    /// Returns the base image as `script` leaves it, with these Dockerfile instructions added.
    Result<std::string> imageAfter(const std::string &script, const std::vector<std::string> &instructions)
    {
        const std::string arranged = SP_TRY(m_outsider->start(uniqueName(), json("{'Image': '" + baseImage() + "'}")));
        SP_TRY(m_outsider->run(arranged, script));
        return m_outsider->imageFrom(arranged, instructions);
    }

private Q_SLOTS:
    void initTestCase_data()
    {
        QTest::addColumn<QString>("host");
        for (const char *host : {"docker", "podman"})
            QTest::newRow(host) << host;
    }

    void init()
    {
        QFETCH_GLOBAL(QString, host);
        m_host = host.toStdString();
        m_desk = std::make_unique<Desk>();
        SP_SKIP_IF(m_desk->addHost(m_host));
        SP_SKIP_IF(whyNoImagesToMake());
        m_outsider = std::make_unique<Outsider>(m_host);
        m_images = std::make_unique<HostImages>(SP_MUST(m_desk->fleet().host(m_host))->imageMaker());
        m_heard.clear();
    }

    void cleanup()
    {
        m_images.reset();
        m_desk.reset();
        m_outsider.reset();
    }

    void aMissingBaseIsPulled()
    {
        const Runtime plain{.name = "plain", .base = SP_MUST(publishImage())};
        QVERIFY(!SP_MUST(m_images->imageOf(plain, {})));
        m_outsider->adoptImage(plain.base);
        const SandboxSpec spec = SP_MUST(m_images->withImageOf(plain, {}, hearing(), {}));
        SP_CONTAINS(m_heard, "Pulling " + plain.base);
        QCOMPARE(SP_MUST(shell(*SP_MUST(m_desk->create(m_host, spec)), "wc -c </noise")), "4194304\n"s);
        SP_CONTAINS(errorText(m_images->pull(plain.base + "-missing", hearing(), {})), "manifest unknown");
    }

    void aReadOnlyHostPullsNothing()
    {
        const Runtime plain{.name = "plain", .base = SP_MUST(publishImage())};
        Fleet watcher(m_desk->environment(), true);
        SP_MUST(watcher.reload());
        HostImages images = SP_MUST(watcher.host(m_host))->imageMaker();
        SP_REFUSED(ReadOnly, images.pull(plain.base, hearing(), {}));
        SP_REFUSED(ReadOnly, images.make(plain, hearing(), {}));
        QVERIFY(!SP_MUST(images.imageOf(plain, {})));
    }

    void aProjectGetsGitAndIsBuiltOnce()
    {
        const Runtime runtime{.name = uniqueName(), .base = baseImage(), .pip = {"greeting"}};
        const std::string repository = m_desk->scratch("home/project");
        writeFile(repository + "/é", "");
        SP_MUST(shellIn(repository, "git init -q"));
        const SandboxSpec wanted{.workspace = repository,
                                 .profile = SP_MUST(m_desk->fleet().profiles().load("project"))};
        const SandboxSpec spec = SP_MUST(m_images->withImageOf(runtime, wanted, hearing(), {}));
        m_outsider->adoptImage(spec.image);
        SP_CONTAINS(m_heard, "Successfully installed greeting");
        const auto session = SP_MUST(m_desk->create(m_host, spec));
        QCOMPARE(SP_MUST(shell(*session, "git add . && git commit -qm é && python3 -m greeting")), "hello\n"s);
        SP_MUST(takeWork(SP_MUST(Review::open(session, Depth::Quick, {})), {.branch = "work"}, {}));
        QCOMPARE(SP_MUST(shellIn(repository, "git log --format=%s work")), "é\n"s);

        m_heard.clear();
        QCOMPARE(SP_MUST(m_images->withImageOf(runtime, wanted, hearing(), {})).image, spec.image);
        QCOMPARE(m_heard, ""s);
    }

    void imagesWorkAsPeopleBuildThem_data()
    {
        QTest::addColumn<QString>("instructions");
        QTest::addColumn<QString>("arrangement");
        const QString addUser =
            "mkdir -p /home/dev; chown 1234 /home/dev; echo dev:x:1234:1234::/home/dev:/bin/sh >>/etc/passwd; ";
        QTest::newRow("a user, and no workspace") << "USER dev;WORKDIR /home/dev" << addUser;
        QTest::newRow("a user, and root's workspace") << "USER dev" << addUser + "mkdir -p /workspace";
        QTest::newRow("a user with a private workspace")
            << "USER dev" << addUser + "mkdir -p /workspace; chown 1234 /workspace; chmod 750 /workspace";
        QTest::newRow("an id without a name, and a volume") << "USER 65532:65532;VOLUME /workspace" << "true";
    }

    void imagesWorkAsPeopleBuildThem()
    {
        QFETCH(QString, instructions);
        QFETCH(QString, arrangement);
        const std::string image =
            SP_MUST(imageAfter(arrangement.toStdString(), split(instructions.toStdString(), ';')));
        for (const char *profile : {"standard", "locked-down"}) {
            const auto session = SP_MUST(
                m_desk->create(m_host, {.image = image, .profile = SP_MUST(m_desk->fleet().profiles().load(profile))}));
            SP_MUST(session->write("/workspace/given.py", Content::of("print('ran')\n"), {}));
            QCOMPARE(
                SP_MUST(shell(
                    *session,
                    "mkdir made && echo >>given.py && touch ~/.settings && python3 given.py && test $(id -u) != 0")),
                "ran\n"s);
        }

        Profile powerless = SP_MUST(m_desk->fleet().profiles().load("locked-down"));
        powerless.user = "0:0";
        SP_MUST(shell(*SP_MUST(m_desk->create(m_host, {.image = image, .profile = powerless})), "mkdir made"));
    }

    void anOrdinaryRootsWorkDirectoryIsLeftAsItIs()
    {
        const std::string image = SP_MUST(imageAfter("mkdir -p /workspace; chmod 750 /workspace", {}));
        const auto session = SP_MUST(m_desk->create(m_host, {.image = image}));
        QCOMPARE(SP_MUST(shell(*session, "id -u; stat -c %a .")), "0\n750\n"s);
    }

    void aBuildThatFailsOrIsCancelledLeavesNoImage()
    {
        const Runtime wrong{.name = uniqueName(), .base = baseImage(), .system = {"no-such-package"}};
        SP_CONTAINS(errorText(make(wrong)), "E: Unable to locate package no-such-package");
        QVERIFY(!SP_MUST(m_images->imageOf(wrong, {})));

        m_heard.clear();
        SP_REFUSED(Invalid, m_images->withImageOf(wrong, {.name = "bad name"}, hearing(), {}));
        SP_REFUSED(Exists,
                   m_images->withImageOf(wrong, {.name = SP_MUST(m_desk->create(m_host))->info().name}, hearing(), {}));
        QCOMPARE(m_heard, ""s);

        const Runtime slow{.name = uniqueName(), .base = baseImage(), .system = {"slow"}};
        std::stop_source stop;
        const auto cancelMidway = [&stop](const ImageProgress &progress) {
            if (progress.step == "Taking my time")
                stop.request_stop();
        };
        SP_REFUSED(Cancelled, m_images->make(slow, cancelMidway, {stop.get_token()}));
        QVERIFY(!SP_MUST(m_images->imageOf(slow, {})));
    }

    void aSupersededImageIsCleanedUpOnceNothingUsesIt()
    {
        Runtime runtime{.name = uniqueName(), .base = baseImage(), .system = {"git"}};
        const Image older = SP_MUST(make(runtime));
        const auto session = SP_MUST(m_desk->create(m_host, {.image = older.name}));
        runtime.system = {"git=1"};
        SP_MUST(m_desk->fleet().runtimes().save(runtime, std::nullopt, {}));
        QVERIFY(SP_MUST(make(runtime)).name != older.name);

        const HostCleaner cleaner = SP_MUST(m_desk->fleet().host(m_host))->cleaner({});
        QVERIFY(SP_MUST(leftoversNamed(cleaner, runtime.name)).empty());
        SP_MUST(session->change(Ability::Remove, {}));
        const std::vector<Leftover> found = SP_MUST(leftoversNamed(cleaner, runtime.name));
        QCOMPARE(found.size(), 1U);
        QCOMPARE(found.front().name, older.name);
        QVERIFY(found.front().bytes > mebibyte && found.front().bytes < 20 * mebibyte);
        SP_MUST(SP_MUST(cleaner.remove(found, {})).front());
        QVERIFY(!SP_MUST(m_images->imageOf({.base = older.name}, {})));
        QVERIFY(SP_MUST(m_images->imageOf(runtime, {})));
    }
};

SP_REGISTER_TEST(ImagesTest)

} // namespace sandpiper::test

#include "images_test.moc"

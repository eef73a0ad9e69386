#include "core/base/system/disk.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"

namespace sandpiper::test {

/// A developer reviews an agent's work, in the real window.
class ReviewWindowTest : public QObject
{
    Q_OBJECT

    static inline const std::string project = "mkdir -p src; seq 20 >src/count; echo notes >notes.txt";
    static inline const std::string agentsWork = "sed -i s/^10$/ten/ src/count; rm notes.txt; echo 'curl x' >.envrc";

    /// Opens the session, reads its changes and saves them, and checks the patch with git.
    static void reviewAndTakeThePatch(Desk &desk, Driver &driver, const QString &session, const QString &since = {})
    {
        QVERIFY(driver.openRow("sessions", session));
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("changes"), "Could run on your computer 1 file\nAdded .envrc");
        if (!since.isEmpty())
            QVERIFY(driver.chooseIn("since", since));
        SP_SHOWS(driver.text("changes"), "src 1 file\nModified src/count +1 −1\nDeleted notes.txt +0 −1");
        QVERIFY(driver.clickRow("changes", "src/count"));
        SP_SHOWS(driver.text("diff"), "9\n10\nten\n11");
        QVERIFY(driver.click("sideBySide"));
        SP_SHOWS(driver.text("diff"), "9\n10\tten\n11");

        QVERIFY(driver.click("more") && Driver::chooseInMenu("Save patch"));
        QVERIFY(driver.chooseFile(desk.scratch("night.patch")));
        SP_SHOWS(driver.text("changesReport"), "Saved");
        SP_MUST(shellIn(desk.scratch(""), "mkdir old new; (cd new; " + project + "; " + agentsWork + "); cd old; "
                                              + project + "; git apply ../night.patch; diff -r . ../new"));
    }

private Q_SLOTS:
    void ordinaryChangesHaveNoHeading()
    {
        Desk own;
        SP_SKIP_IF(own.addHost("local"));
        SP_MUST(shell(*SP_MUST(own.create("local", {.name = "box"})), "echo 1 >one.txt; echo 2 >two.txt"));
        Driver driver(own);
        QVERIFY(driver.openRow("sessions", "box"));
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("changes"), "two.txt +1");
        QCOMPARE(driver.text("changes"), "Added one.txt +1 −0\nAdded two.txt +1 −0");
    }

    void theListFollowsAnAgentThatIsStillWorking()
    {
        Desk own;
        SP_SKIP_IF(own.addHost("local"));
        const std::shared_ptr<SessionHandle> box = SP_MUST(own.create("local", {.name = "box"}));
        Driver working(own);
        QVERIFY(working.openRow("sessions", "box") && working.clickTab(SessionPage::Changes));
        for (const char *file : {"first", "second"}) {
            SP_MUST(shell(*box, "touch "s + file));
            SP_SHOWS(working.text("changes"), file);
        }
    }

    void takesTheCommitsOfASandboxInTheUsersRepository()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(shellIn(desk.scratch(""),
                        "git init -qb main project; cd project; touch a; git add a; git commit -qm first"));
        const auto box = SP_MUST(desk.create("local", {.name = "box", .workspace = desk.scratch("project")}));
        SP_MUST(shell(*box, "echo two >a; git commit -qam second; mkdir node_modules; touch node_modules/x Makefile"));

        Driver driver(desk);
        QVERIFY(driver.clickRow("sessions", "box"));
        QTest::keyClick(driver.find("sessions"), Qt::Key_Delete);
        SP_SHOWS(driver.text("steps"), "sandpiperctl take local/box");
        QVERIFY(driver.click("cancel"));
        QVERIFY(driver.openRow("sessions", "box") && driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("changes"), "Branches and history\nModified a +1 −0\nDependencies: node_modules ▲ 1 file");
        QVERIFY(driver.click("takeAsBranch"));
        SP_SHOWS(driver.text("takeSummary"), "the sandbox's 1 commit");
        QVERIFY(driver.replaceText("branch", "main") && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "already a branch named main");
        QVERIFY(driver.replaceText("branch", "work") && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "has 1 commit from the sandbox");
        QCOMPARE(SP_MUST(shellIn(desk.scratch("project"), "git log --format=%s work")),
                 "Uncommitted work from local/box\nsecond\nfirst\n"s);
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.text("history"), "All of this work has been taken, as work.");

        QVERIFY(driver.click("more") && Driver::chooseInMenu("Restore all"));
        SP_SHOWS(driver.row("steps", "node_modules"), "Keep.");
    }

    void aPartialExportIsNotCountedAsSaved()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("sandboxd-run"));
        for (const auto &[session, size] : {std::pair("small", "10"), std::pair("large", "9000000")}) {
            desk.service().open(session);
            desk.service().run(session, "head -c "s + size + " /dev/zero >file");
        }
        SP_MUST(makePrivateFolder(desk.scratch("exports")));

        Driver driver(desk);
        QVERIFY(driver.clickRow("sessions", "small") && driver.clickRow("sessions", "large", Qt::ControlModifier));
        SP_EVENTUALLY(desk.fleet().journal().hasUnexportedWork({"sandboxd-run", "small"}).value_or(false));
        SP_EVENTUALLY(desk.fleet().journal().hasUnexportedWork({"sandboxd-run", "large"}).value_or(false));
        QTest::keyClick(driver.find("sessions"), Qt::Key_Delete);
        SP_EVENTUALLY(driver.text("steps").count("not been exported") == 1 && driver.text("steps").count(" | ") == 1);
        QVERIFY(driver.click("exportFirst") && driver.click("submit") && driver.chooseFile(desk.scratch("exports")));
        SP_SHOWS(driver.text("outcome"), "Saved 1 of 2");
        SP_SHOWS(driver.text("outcome"), "large is incomplete. Missing: file");
        QVERIFY(driver.click("cancel"));
        SP_EVENTUALLY(driver.text("steps").count("not been exported") == 1 && driver.text("steps").count(" | ") == 2);
        QVERIFY(!SP_MUST(desk.fleet().journal().hasUnexportedWork({"sandboxd-run", "small"})));
    }

    void reviewsAStoppedContainerAndRestoresOnceItIsStarted()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        const auto session = SP_MUST(desk.create("docker"));
        SP_MUST(shell(*session, project));
        SP_MUST(workspaceOf(session).takeCheckpoint(CheckpointTrigger::ByHand, {}, Depth::Quick, {}));
        SP_MUST(shell(*session, agentsWork + "; touch /etc/planted"));
        SP_MUST(session->change(Ability::Stop, {}));

        Driver driver(desk);
        reviewAndTakeThePatch(desk, driver, session->info().name.c_str(), "Since checkpoint 2");
        QVERIFY(!QTest::currentTestFailed());
        QVERIFY(driver.clickRow("changes", "Outside the workspace"));
        SP_SHOWS(driver.text("pathList"), "A  /etc/planted");
        QVERIFY(driver.openRow("changes", "src/count"));
        SP_SHOWS(driver.row("files", "count"), "| M |");
        SP_SHOWS(driver.text("preview"), "ten");

        QVERIFY(driver.clickTab(SessionPage::Changes));
        QVERIFY(driver.clickRow("changes", "notes.txt"));
        QVERIFY(driver.openMenuOf("changes") && Driver::chooseInMenu("&Restore these"));
        SP_SHOWS(driver.text("changesReport"), "needs a running session");
        QCOMPARE(SP_MUST(desk.reopen(session->info()))->info().state, SessionState::Stopped);
        QVERIFY(driver.click("changesReportAction"));
        SP_SHOWS(driver.text("changesReport"), "running now");
        QVERIFY(driver.openMenuOf("changes") && Driver::chooseInMenu("&Restore these"));
        SP_SHOWS(driver.text("steps"), "notes.txt | Put back");
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "Restored 1 path");
        QCOMPARE(SP_MUST(shell(*session, "cat notes.txt .envrc; touch later")), "notes\ncurl x\n"s);
        QVERIFY(driver.click("undo"));
        SP_SHOWS(driver.text("outcome"), "Undone");
        QCOMPARE(SP_MUST(shell(*session, "echo *")), "later src\n"s);
        QVERIFY(driver.click("cancel"));

        // The command alone brings a comparison, which may be from before the undoing.
        SP_SHOWS(driver.text("changes"), "later");
        SP_SHOWS(driver.text("changes"), "notes.txt");
        QVERIFY(driver.click("more") && Driver::chooseInMenu("Restore all"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "Restored 4 paths");
        SP_MUST(shell(*session, "echo newer >src/count"));
        QVERIFY(driver.click("undo"));
        SP_SHOWS(driver.text("steps"), "src/count | ▲ It has changed again");
        QCOMPARE(SP_MUST(shell(*session, "cat src/count")), "newer\n"s);
        QVERIFY(driver.click("cancel"));

        QVERIFY(driver.clickRow("changes", "later"));
        SP_MUST(session->change(Ability::Remove, {}));
        SP_SHOWS(driver.text("changesSource"), "Showing Sandpiper's copy, from its removal");
        QVERIFY(driver.click("more") && Driver::chooseInMenu("Checkpoints"));
        SP_SHOWS(driver.text("checkpoints"), "creation");
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.text("changes"), "Modified src/count");
    }

    void reviewsAHibernatedSessionWithoutWakingIt_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"sandboxd-exec", "sandboxd-run"})
            QTest::newRow(kind) << kind;
    }

    void reviewsAHibernatedSessionWithoutWakingIt()
    {
        QFETCH(QString, kind);
        Desk desk;
        SP_SKIP_IF(desk.addHost(kind.toStdString(), {{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}}));
        RealService &service = desk.service();
        service.open("sleeper");
        service.run("sleeper", project);
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", kind));
        QVERIFY(driver.click("editHost"));
        QVERIFY(driver.click("checkpointsOnSight"));
        QVERIFY(driver.click("submit"));
        const Checkpoints checkpoints = SP_MUST(desk.fleet().host(kind.toStdString()))->checkpointsOf("sleeper");
        SP_EVENTUALLY(!checkpoints.list().value().empty());

        service.run("sleeper", agentsWork);
        service.open("other");
        SP_SHOWS(driver.row("sessions", "sleeper"), "Hibernated");
        const double clock = service.lastActivityOf("sleeper");
        reviewAndTakeThePatch(desk, driver, "sleeper");
        QVERIFY(!QTest::currentTestFailed());
        SP_SHOWS(driver.text("since"), "Since first seen");
        QVERIFY(driver.clickRow("changes", "Not fully compared: modes, links"));
        SP_SHOWS(driver.text("pathList"), "the host hides them");

        QVERIFY(driver.click("purge"));
        QVERIFY(driver.click("exportFirst"));
        QVERIFY(driver.click("submit"));
        QVERIFY(driver.chooseFile(desk.scratch("all.tar.gz")));
        SP_SHOWS(driver.text("outcome"), "Saved");
        QCOMPARE(SP_MUST(shellIn(desk.scratch(""), "tar -xzOf all.tar.gz sleeper/.envrc")), "curl x\n"s);
        QCOMPARE(service.stateOf("sleeper"), "hibernated"s);
        QCOMPARE(service.lastActivityOf("sleeper"), clock);
    }

    void withNoBaselineItListsTheFilesAndACheckpointHidesNone()
    {
        ReviewDesk review;
        SP_MUST(review.run(project));
        Driver driver(review.desk);
        QVERIFY(driver.openRow("sessions", review.session->info().name.c_str()));
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("since"), "All files, newest first");
        SP_SHOWS(driver.text("changes"), "Added src/count +20");
        SP_MUST(review.checkpoint());
        QVERIFY(driver.click("refresh"));
        SP_SHOWS(driver.text("changes"), "Written before checkpoint 1 2 files\nAdded ");
        SP_SHOWS(driver.text("history"), "the work may have begun earlier");

        SP_MUST(review.run("mkdir node_modules; printf '%09000d hidden\\n' 1 >one"));
        QVERIFY(driver.click("refresh"));
        SP_SHOWS(driver.text("changes"), "Added one +1 −0\nWritten before checkpoint 1 2 files");
        SP_SHOWS(driver.text("changes"), "Dependencies: "
                                         "node_modules ▲ 0 files\nNot fully compared: node_modules");
        QVERIFY(driver.clickRow("changes", "Added one"));
        SP_SHOWS(driver.text("diff"), "hidden");
        QVERIFY(driver.click("depthAction"));
        SP_EVENTUALLY(!driver.find("depth"));

        QVERIFY(driver.click("more") && Driver::chooseInMenu("Checkpoints"));
        QVERIFY(driver.replaceText("label", "<b>second"));
        QVERIFY(driver.click("take"));
        SP_SHOWS(driver.text("checkpoints"), "<b>second");
        SP_SHOWS(driver.text("skipped"), "node_modules");
        SP_SHOWS(driver.text("limits"), "KiB on this computer");
        QVERIFY(driver.click("deleteCheckpoint"));
        QVERIFY(driver.click("confirm"));
        SP_EVENTUALLY(!driver.text("checkpoints").contains("second"));
    }
};

SP_REGISTER_TEST(ReviewWindowTest)

} // namespace sandpiper::test

#include "review_window_test.moc"

#include "core/review/session_transfer.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"

#include <QAbstractItemModelTester>
#include <QAbstractScrollArea>
#include <QApplication>
#include <QClipboard>
#include <QTreeView>

namespace sandpiper::test {

/// A developer reads the work of a session that nobody prepared, and takes part of it home.
class TakeWindowTest : public QObject
{
    Q_OBJECT

    static inline const std::string project =
        "mkdir src; seq 60 >src/count.py; echo notes >notes.txt; echo build >.gitignore";
    static inline const std::string committed = "sed -i s/^5$/five/ src/count.py";
    static inline const std::string uncommitted =
        "sed -i s/^50$/DEBUG/ src/count.py; echo SCRATCH >scratch; echo new >new; mkdir build; echo BUILT >build/out";

    static Result<std::string> makeProject(const Desk &desk, const std::string &script = project)
    {
        return shellIn(desk.scratch(""),
                       "export GIT_COMMITTER_DATE=2020-01-01T00:00Z; git init -qb main project; cd project; " + script
                           + "; git add .; git commit -qm base");
    }

    /// Leaves out a file and a hunk, takes the rest, and checks the branch with git.
    static void leaveOutAndTake(Desk &desk, Driver &driver, const QString &baseline)
    {
        SP_SHOWS(driver.text("since"), baseline);
        SP_SHOWS(driver.text("changes"),
                 "Modified src/count.py +2 −2\nAdded new +1 −0\nAdded scratch +1 −0\nIgnored by your rules 1 file");
        QVERIFY(driver.clickRow("changes", "scratch") && driver.click("takeFile"));
        QVERIFY(driver.clickRow("changes", "count.py"));
        SP_SHOWS(driver.text("diff"), "DEBUG");
        for (const char *key : {"N", "N", "X"})
            Driver::press(key);
        SP_SHOWS(driver.text("diff"), "Left out of the branch\n47");
        SP_SHOWS(driver.text("totals"), "3 files +4 −2 · 1 file left out · 1 hunk left out");

        QVERIFY(driver.click("takeAsBranch"));
        SP_SHOWS(driver.text("takeSummary"), "You left out 1 file and 1 hunk");
        QVERIFY(driver.replaceText("into", desk.scratch("project").c_str()) && driver.replaceText("branch", "work")
                && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "now has the chosen changes to 2 files");
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.text("history"), "The work that you chose has been taken, as work.");
        QCOMPARE(
            SP_MUST(shellIn(desk.scratch("project"),
                            "git fsck --no-dangling; git status --porcelain; git rev-list --count main..work; git diff "
                            "main work | grep '^[+-][^+-]'; "
                            "git cat-file --batch-all-objects --batch | grep -ac 'DEBUG\\|SCRATCH\\|BUILT' || true")),
            "1\n+new\n-5\n+five\n0\n"s);
    }

    static bool openChanges(Driver &driver, const QString &session)
    {
        return driver.openRow("sessions", session) && driver.clickTab(SessionPage::Changes);
    }

private Q_SLOTS:
    void fromAStoppedContainerThatNobodyPrepared()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        SP_MUST(makeProject(desk));
        Outsider outsider("docker");
        const std::string maker = uniqueName();
        const std::string name = uniqueName();
        SP_MUST(outsider.start(maker));
        SP_MUST(outsider.run(maker, "mkdir /app; cd /app; " + project));
        const std::string image = SP_MUST(outsider.imageFrom(maker));
        SP_MUST(outsider.start(name, json("{'Image': '" + image + "', 'WorkingDir': '/app'}")));
        SP_MUST(outsider.run(name, "cd /app; " + committed + "; " + uncommitted));
        SP_MUST(outsider.act(name, "kill"));
        const std::string started = outsider.fact(name, "/State/StartedAt");

        Driver driver(desk);
        driver.window().openAddress("docker/" + name);
        QVERIFY(driver.clickTab(SessionPage::Changes));
        leaveOutAndTake(desk, driver, "Since its image");
        QCOMPARE(outsider.fact(name, "/State/StartedAt"), started);
    }

    void fromAHibernatedSession_data()
    {
        QTest::addColumn<QString>("kind");
        for (const char *kind : {"sandboxd-exec", "sandboxd-run"})
            QTest::newRow(kind) << kind;
    }

    void fromAHibernatedSession()
    {
        QFETCH(QString, kind);
        Desk desk;
        SP_SKIP_IF(desk.addHost(kind.toStdString(), {{"MAX_SESSIONS", "1"}, {"EVICT_IDLE_AFTER", "0"}}));
        SP_MUST(makeProject(desk));
        RealService &service = desk.service();
        service.open("sleeper");
        // The service's image has no git, so the commit is made here.
        const std::string archive = SP_MUST(
            shellIn(desk.scratch(""), "cp -a project copy; cd copy; " + committed
                                          + "; git commit -qam 'Name five'; rm .git/hooks/*; tar -cz . | base64 -w0"));
        service.run("sleeper", "echo " + archive + " | base64 -d | tar -xzo; " + uncommitted);
        service.open("other");
        const double clock = service.lastActivityOf("sleeper");

        Driver driver(desk);
        SP_SHOWS(driver.row("sessions", "sleeper"), "Hibernated");
        QVERIFY(openChanges(driver, "sleeper"));
        QVERIFY(driver.chooseIn("until", "Name five"));
        SP_SHOWS(driver.text("commit"), "Name five\n");
        SP_SHOWS(driver.text("totals"), "1 file +1 −1");
        QVERIFY(driver.chooseIn("until", "The commit and uncommitted work"));
        leaveOutAndTake(desk, driver, "Since the starting commit");
        QCOMPARE(service.stateOf("sleeper"), "hibernated"s);
        QCOMPARE(service.lastActivityOf("sleeper"), clock);
    }

    void fromARemovedSandbox()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(makeProject(desk));
        const auto box = SP_MUST(desk.create("local", {.name = "box"}));
        SP_MUST(carryOut(*box, {true, desk.scratch("project"), box->info().workDir}, {}));
        SP_MUST(shell(*box, committed + "; git -c user.name=a -c user.email=a@b commit -qam five; " + uncommitted));
        SP_MUST(box->change(Ability::Remove, {}));

        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Activity") && driver.clickRow("activity", "Remove")
                && driver.click("reviewRemoved"));
        SP_SHOWS(driver.text("changesSource"), "from its removal");
        SP_SHOWS(driver.text("until"), "The commit and uncommitted work");
        leaveOutAndTake(desk, driver, "Since the starting commit");
    }

    void readingMarksNotesAndReverting()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(makeProject(desk));
        const auto box = SP_MUST(desk.create("local", {.name = "box", .workspace = desk.scratch("project")}));
        SP_MUST(shell(*box, "sed -i 's/^5$/  5/; s/^50$/fifty\\xe2\\x80\\xae/' src/count.py; echo more >>notes.txt"));
        {
            Driver driver(desk);
            QVERIFY(openChanges(driver, "box"));
            const QAbstractItemModelTester tester(driver.find<QTreeView>("changes")->model());
            SP_SHOWS(driver.text("changes"), "count.py ▲ invisible +2 −2");
            SP_SHOWS(driver.text("diff"), "8\n38 unchanged lines\n@@\n47\n48\n49\n50\nfifty‹U+202E›");
            QVERIFY(driver.click("more") && Driver::chooseInMenu("Ignore whitespace"));
            SP_SHOWS(driver.text("diff"), "@@ Only whitespace changes\n38 unchanged");
            driver.find("changes")->setFocus();
            for (const char *key : {"N", "Down", "Return"})
                Driver::press(key);
            SP_SHOWS(driver.text("diff"), "27\n28\n29");
            for (const char *key : {"N", "Down", "Down", "Down", "Down", "Down", "C"})
                Driver::press(key);
            QVERIFY(driver.replaceText("note", "Use a digit") && driver.click("submit"));
            QVERIFY(driver.clickRow("changes", "src 1 file"));
            Driver::press("X");
            QVERIFY(driver.clickRow("changes", "count.py"));
            QVERIFY(driver.click("viewed") && driver.replaceText("changeFilter", "NOTES"));
            QCOMPARE(driver.text("changes"), "Modified notes.txt +1 −0");
        }

        SP_MUST(shell(*box, "echo later >>notes.txt"));
        Driver driver(desk);
        driver.window().openAddress("local/box");
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.row("changes", "count.py"), "viewed");
        SP_SHOWS(driver.text("diff"), "fifty‹U+202E›\nNote: Use a digit");
        QVERIFY(driver.click("notes") && Driver::chooseInMenu("&Copy"));
        SP_SHOWS(QApplication::clipboard()->text(), "src/count.py:50\n> fifty‹U+202E›\nUse a digit");
        QVERIFY(driver.clickRow("changes", "notes.txt") && driver.click("viewed"));
        SP_SHOWS(driver.text("changesReport"), "You have reviewed all of it");

        QVERIFY(driver.clickRow("changes", "count.py"));
        SP_SHOWS(driver.text("diff"), "fifty");
        QWidget *diff = driver.find<QAbstractScrollArea>("diff")->viewport();
        QTest::mouseClick(diff, Qt::LeftButton, {}, {diff->width() - 40, 22 + 16});
        SP_SHOWS(driver.text("changesReport"), "Reverted a hunk of src/count.py");
        QCOMPARE(SP_MUST(shell(*box, "sed -n 5p src/count.py; grep -c fifty src/count.py")), "5\n1\n"s);
        SP_EVENTUALLY(driver.row("changes", "count.py") == "Modified src/count.py ▲ invisible +1 −1");
        QVERIFY(driver.chooseIn("since", "Since my last review"));
        SP_SHOWS(driver.text("totals"), "1 file +1 −1");
        QVERIFY(driver.click("changesReportAction"));
        SP_SHOWS(driver.text("changePane"), "No changes");

        QVERIFY(driver.click("notes") && Driver::chooseInMenu("&Paste"));
        SP_SHOWS(driver.text("terminal"), "Use a digit");
        QVERIFY(!driver.text("terminal").contains("not found"));
    }

    void forksComparesAndApplies()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_MUST(makeProject(desk));
        const auto box = SP_MUST(desk.create("local", {.name = "box"}));
        SP_MUST(carryOut(*box, {true, desk.scratch("project"), box->info().workDir}, {}));
        SP_MUST(shell(*box, committed));
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", "box") && driver.click("fork") && driver.replaceText("name", "twin")
                && driver.click("submit"));
        SP_SHOWS(driver.text("sidebar"), "twin");
        SP_MUST(shell(*SP_MUST(SP_MUST(desk.fleet().host("local"))->find("twin", {})), "echo twin >notes.txt"));
        QVERIFY(driver.clickTab(SessionPage::Changes));
        SP_SHOWS(driver.text("totals"), "2 files");
        QVERIFY(driver.chooseIn("since", "another session") && driver.replaceText("baseline", "local/box")
                && driver.click("submit"));
        SP_SHOWS(driver.text("since"), "Against local/box");
        SP_SHOWS(driver.text("totals"), "1 file +1 −1");

        SP_MUST(shellIn(desk.scratch("project"), "echo mine >notes.txt"));
        QVERIFY(driver.click("more") && Driver::chooseInMenu("Apply")
                && driver.replaceText("into", desk.scratch("project").c_str()));
        SP_SHOWS(driver.text("steps"), "notes.txt | ▲ Conflict");
        QCOMPARE(SP_MUST(shellIn(desk.scratch("project"), "cat notes.txt")), "mine\n"s);
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "Applied. Conflicts: 1 file.");
        QCOMPARE(SP_MUST(shellIn(desk.scratch("project"), "cat notes.txt; grep f src/*")),
                 "<<<<<<< yours\nmine\n=======\ntwin\n>>>>>>> sandbox\nfive\n"s);
    }
};

SP_REGISTER_TEST(TakeWindowTest)

} // namespace sandpiper::test

#include "take_window_test.moc"

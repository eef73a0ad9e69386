#include "core/base/system/disk.h"
#include "core/gate/permission_manager.h"
#include "core/permissions/ruleset_file.h"
#include "tests/support/mcp_agent.h"
#include "tests/views/window/driver.h"
#include "tests/views/window/private_desktop.h"

#include <QComboBox>
#include <QJsonDocument>

#include <future>

namespace sandpiper::test {

/// Rules and approvals in the real window, with real agents' calls.
class RulesWindowTest : public QObject
{
    Q_OBJECT

    static bool openPermissions(Driver &driver)
    {
        if (!driver.clickRow("sidebar", "Policy"))
            return false;
        auto *tabs = driver.find<QTabBar>("policyTabs");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(2).center());
        return true;
    }

    static bool chooseRuleset(Driver &driver, const QString &name)
    {
        auto *choice = driver.find<QComboBox>("ruleset");
        if (!QTest::qWaitFor([&] { return choice->findText(name, Qt::MatchStartsWith) >= 0; }, waitTimeout))
            return false;
        for (int steps = 0; steps < choice->count() && !choice->currentText().startsWith(name); ++steps)
            QTest::keyClick(choice, Qt::Key_Down);
        return QTest::qWaitFor([&] { return driver.text("rules").contains("It may hold a secret"); }, waitTimeout);
    }

    static bool addRule(Driver &driver, const QString &pattern)
    {
        return driver.click("addRule") && driver.replaceText("rulePattern", pattern) && driver.click("submit");
    }

private Q_SLOTS:
    void aWaitingCallIsApprovedAndAnEditGovernsTheNext()
    {
        Desk desk;
        SP_SKIP_IF(McpAgent::whyUnavailable() + desk.addHost("local"));
        SP_MUST(desk.create("local", {.name = "work"}));
        Driver driver(desk);
        QVERIFY(driver.openRow("sessions", "work"));
        const QJsonValue server =
            QJsonDocument::fromJson(driver.text("mcpConfiguration").toUtf8())["mcpServers"]["sandpiper"];
        QVERIFY(QFile::exists(server["command"].toString()));
        const PermissionManager permissions(desk.fleet());
        Ruleset rules = SP_MUST(permissions.read({"default"}, {}));
        rules.operations[ToolOperation::Write].rules.push_back({"/workspace/a.txt", Permission::Allow});
        SP_MUST(permissions.save({"default"}, rules, SP_MUST(permissions.read({"default"}, {})), {}));
        McpAgent agent(desk, server["args"].toVariant().toStringList().mid(1));

        QVERIFY(driver.clickRow("sidebar", "Approvals"));
        SP_SHOWS(driver.text("approvalPane"), "Nothing is waiting");
        agent.begin("execute", {{"command", "echo '<b>hi</b>'\n\n\necho more"}});
        SP_SHOWS(driver.row("sidebar", "Approvals"), "1");
        SP_SHOWS(driver.text("approvalTarget"), "echo '<b>hi</b>'\necho more");
        QVERIFY(driver.click("allowOnce"));
        QCOMPARE(agent.result(), "<b>hi</b>\nmore\n"s);
        SP_CONTAINS(agent.call("write_file", {{"path", "a.txt"}, {"content", "its text"}}), "Wrote");

        QVERIFY(openPermissions(driver) && chooseRuleset(driver, "default"));
        QVERIFY(driver.clickRow("operations", "write"));
        SP_SHOWS(driver.text("rules"), "13 | Allow | /workspace/a.txt");
        QVERIFY(addRule(driver, "/workspace/a.txt"));
        SP_SHOWS(driver.row("rules", "14 | Deny"), "never reached: rule 13");
        QVERIFY(driver.click("ruleUp"));
        QVERIFY(driver.replaceText("trial", "a.txt"));
        SP_SHOWS(driver.text("verdict"), "Deny, by rule 13");
        QVERIFY(driver.click("undo"));
        SP_SHOWS(driver.text("verdict"), "Allow, by rule 13");
        QVERIFY(driver.click("redo"));
        QVERIFY(driver.click("dryRun"));
        SP_SHOWS(driver.text("rehearsals"), "Allow | → Deny | 1 | write | /workspace/a.txt");
        SP_SHOWS(driver.text("dryRunSummary"), "changes 1 of 2");
        QVERIFY(driver.click("cancel"));

        SP_CONTAINS(agent.call("write_file", {{"path", "a.txt"}, {"content", "b"}}), "Wrote");
        QVERIFY(driver.click("saveRules"));
        SP_SHOWS(driver.text("rulesStanding"), "Applies from");
        SP_CONTAINS(agent.call("write_file", {{"path", "a.txt"}, {"content", "c"}}), "! Permission denied by rule 13");
    }

    void anAnswerSaysItsScopeAndCanBeRevoked()
    {
        Desk desk;
        SP_SKIP_IF(McpAgent::whyUnavailable() + desk.addHost("local"));
        SP_MUST(desk.create("local", {.name = "work"}));
        Driver driver(desk);
        McpAgent agent(desk, {"local/work", "--preset", "default"});
        QVERIFY(driver.clickRow("sidebar", "Approvals"));
        agent.begin("write_file", {{"path", "a.txt"}, {"content", "its text"}});
        SP_SHOWS(driver.text("approvalTarget"), "/workspace/a.txt\n\nits text");
        SP_SHOWS(driver.text("allowAlways"), "in this session");
        QVERIFY(!driver.find("allowPrefix"));
        QVERIFY(driver.click("allowAlways"));
        SP_CONTAINS(agent.result(), "Wrote");
        agent.begin("write_file", {{"path", "b.txt"}, {"content", ""}});
        SP_SHOWS(driver.text("approvalTarget"), "b.txt");
        QVERIFY(driver.click("allowEdits"));
        SP_CONTAINS(agent.result(), "Wrote");
        SP_CONTAINS(agent.call("write_file", {{"path", "c.txt"}, {"content", ""}}), "Wrote");

        agent.begin("execute", {{"command", "echo hello -x"}});
        SP_SHOWS(driver.text("approvalTarget"), "echo hello");
        QVERIFY(!driver.find("allowEdits"));
        SP_EVENTUALLY(driver.window().minimumSizeHint().width() <= 1024);
        QVERIFY(driver.click("allowPrefix"));
        SP_SHOWS(driver.text("replyText"), "echo hello");
        QVERIFY(driver.replaceText("replyText", "ls") && driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "does not start with");
        QVERIFY(driver.replaceText("replyText", "echo") && driver.click("submit"));
        QCOMPARE(agent.result(), "hello -x\n"s);
        QCOMPARE(agent.call("execute", {{"command", "echo again"}}), "again\n"s);
        agent.begin("execute", {{"command", "echo again | sh"}});
        SP_SHOWS(driver.text("approvalTarget"), "| sh");
        QVERIFY(driver.click("denyWithReason") && driver.replaceText("replyText", "No pipes"));
        QVERIFY(driver.click("submit"));
        SP_CONTAINS(agent.result(), "who says: No pipes");

        QVERIFY(driver.click("showGrants"));
        SP_SHOWS(driver.text("grants"), "local/work | All edits in /workspace");
        QVERIFY(driver.clickRow("grants", "Commands that start with"));
        QVERIFY(driver.click("revoke"));
        SP_EVENTUALLY(!driver.text("grants").contains("echo"));
        agent.begin("execute", {{"command", "echo asked"}});
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.text("approvalTarget"), "echo asked");
        QVERIFY(driver.click("deny"));
        SP_CONTAINS(agent.result(), "denied");
    }

    void theFilterAndThePaletteMeanWhatIsTyped()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        // The palette lists sessions by id, which is random, so there are several that could come first.
        for (const char *name : {"dw1", "aw1", "w10", "w1-b", "w1"})
            SP_MUST(desk.create("local", {.name = name}));
        Driver driver(desk);
        SP_EVENTUALLY(driver.text("sessions").count("w1") == 5);
        QVERIFY(driver.replaceText("filter", "swap>1g"));
        SP_SHOWS(driver.text("filterProblem"), "“swap>” is not a filter");
        SP_SHOWS(driver.text("sessionsPane"), "filter is not valid");
        QVERIFY(driver.replaceText("filter", "memory>1k"));
        SP_EVENTUALLY(driver.text("sessions").count("w1") == 5 && !driver.find("filterProblem"));

        driver.window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&driver.window(), waitTimeout));
        QTest::keyClick(&driver.window(), Qt::Key_K, Qt::ControlModifier);
        QVERIFY(driver.replaceText("query", "w1"));
        const QStringList matches = driver.text("matches").split('\n', Qt::SkipEmptyParts);
        QCOMPARE(matches.front(), "Open local/w1");
        QVERIFY(matches.indexOf("Open local/w10") < matches.indexOf("Open local/dw1"));
    }

    void aDraftSurvivesABadImportAndSomeoneElsesSave()
    {
        Desk desk;
        Driver driver(desk);
        QVERIFY(openPermissions(driver) && chooseRuleset(driver, "default"));
        QVERIFY(addRule(driver, "[z-a]"));
        SP_SHOWS(driver.text("outcome"), "would match nothing");
        QVERIFY(driver.replaceText("rulePattern", "mine") && driver.click("submit"));
        writeFile(desk.scratch("bad.json"), json("{'read': {'rule': []}}"));
        QVERIFY(driver.click("importRuleset") && driver.chooseFile(desk.scratch("bad.json")));
        SP_SHOWS(driver.text("rulesReport"), "“rule” is not");
        QVERIFY(driver.click("exportRuleset") && driver.chooseFile(desk.scratch("out.json")));
        SP_SHOWS(driver.text("rulesReport"), "Saved");
        const Ruleset exported = SP_MUST(readRuleset(desk.scratch("out.json")));
        QCOMPARE(exported.rulesFor(ToolOperation::Read).rules.back().pattern, "mine"s);

        const PermissionManager permissions(desk.fleet());
        SP_MUST(permissions.save({"default"}, {Permission::Deny}, SP_MUST(permissions.read({"default"}, {})), {}));
        QVERIFY(driver.click("saveRules"));
        SP_SHOWS(driver.text("rulesReport"), "changed while you were editing");
        SP_SHOWS(driver.text("rules"), "mine");
        QVERIFY(driver.click("discardRules"));
        SP_SHOWS(driver.row("operations", "read"), "Deny");
        QVERIFY(driver.click("importRuleset") && driver.chooseFile(desk.scratch("out.json")));
        SP_SHOWS(driver.text("rules"), "mine");
        QVERIFY(driver.click("saveRules"));
        SP_EVENTUALLY(permissions.read({"default"}, {}) == exported);
    }

    void aServicesRulesAndApprovalsAreInTheSameWindow()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_SKIP_IF(desk.addHost("sandboxd-own-local", {{"OPERATOR_TOKEN", operatorToken}}));
        desk.service().open("a");
        Driver driver(desk);
        QVERIFY(openPermissions(driver));
        SP_EVENTUALLY(driver.find<QComboBox>("ruleset")->count() == 8);
        QTest::keyClick(driver.find("ruleset"), Qt::Key_End);
        QVERIFY(!driver.find("otherwise") || !driver.find("otherwise")->isEnabled());
        SP_SHOWS(driver.text("rulesStanding"), "Applies from");
        SP_SHOWS(driver.row("operations", "execute"), "Allow");
        QVERIFY(driver.clickRow("operations", "write"));
        QTest::keyClick(driver.find("otherwise"), Qt::Key_Down);
        SP_SHOWS(driver.text("verdict"), "commands are denied too");
        QTest::keyClick(driver.find("otherwise"), Qt::Key_Up);
        QVERIFY(driver.clickRow("operations", "execute"));
        QTest::keyClick(driver.find("otherwise"), Qt::Key_End);
        QVERIFY(driver.click("saveRules"));
        SP_SHOWS(driver.text("rulesStanding"), "Applies from");

        auto command = std::async(std::launch::async, [&desk] { return desk.service().run("a", "echo hi"); });
        QVERIFY(driver.clickRow("sidebar", "Approvals"));
        SP_SHOWS(driver.text("approvals"), "sandboxd-own-local/a | execute | echo hi");
        QVERIFY(driver.click("deny"));
        QCOMPARE(command.get().value("exit_code").toInt(), 126);
        QVERIFY(driver.clickRow("sidebar", "Activity"));
        SP_SHOWS(driver.row("activity", "Deny: execute echo hi"), "Operator");
        SP_SHOWS(driver.row("activity", "sh -c"), "refused");
    }

    void theDesktopIsToldWhileACallWaits()
    {
        Desk desk;
        SP_SKIP_IF(PrivateDesktop::whyUnavailable(desk) + McpAgent::whyUnavailable() + desk.addHost("local"));
        SP_MUST(desk.create("local", {.name = "work"}));
        PrivateDesktop desktop;
        QVERIFY(desktop.start(desk));

        McpAgent agent(desk, {"local/work", "--preset", "supervised"});
        agent.begin("execute", {{"command", "API_KEY=hunter2 echo '<b>'"}});
        SP_SHOWS(desktop.shown, "local/work is waiting for approval: execute API_KEY=•••• echo '&lt;b&gt;'");
        const PermissionManager permissions(desk.fleet());
        SP_MUST(permissions.answer(SP_MUST(permissions.approvalBox().waiting({})).at(0), Answer::Deny, {}));
        SP_SHOWS(desktop.shown, "closed");
    }
};

SP_REGISTER_TEST(RulesWindowTest)

} // namespace sandpiper::test

#include "rules_window_test.moc"

#include "core/base/system/disk.h"
#include "tests/views/window/driver.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QScrollBar>
#include <QTextDocument>

namespace sandpiper::test {

/// The table, its dialogs, and what holds for every screen.
class SessionsWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void selectionAndScrollSurviveUpdates()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("folder"));
        for (int number = 100; number < 200; ++number)
            SP_MUST(desk.create("folder", {.name = "m" + std::to_string(number)}));
        Driver driver(desk);
        QVERIFY(driver.clickRow("sessions", "m170"));
        auto *table = driver.find<QTableView>("sessions");
        const QAbstractItemModelTester tester(table->model());
        const auto topRow = [table] { return table->indexAt({5, 5}).data().toString(); };
        const QString top = topRow();
        QVERIFY(top != "m100");

        for (const char *name : {"a1", "a2", "a3"})
            SP_MUST(desk.create("folder", {.name = name}));
        SP_MUST(removeTree(desk.scratch("folders/m101")));
        SP_EVENTUALLY(driver.text("sessions").contains("a3") && !driver.text("sessions").contains("m101"));
        SP_SHOWS(driver.text("tally"), "1 of 102 selected");
        QCOMPARE(table->selectionModel()->selectedRows().at(0).data().toString(), "m170");
        QCOMPARE(topRow(), top);
    }

    void aListKeepsItsSelectionThroughAnyUpdate()
    {
        ListModel<std::string> model({{"", [](const std::string &row) { return Cell{row.c_str()}; }}}, std::identity(),
                                     nullptr);
        const QAbstractItemModelTester tester(&model);
        model.update({"a", "b", "c"});
        const QPersistentModelIndex kept = model.index(2, 0);
        const QPersistentModelIndex dropped = model.index(0, 0);
        for (const std::vector<std::string> &rows : {std::vector{"x"s, "y"s, "b"s, "z"s, "c"s}, std::vector{"c"s}}) {
            model.update(rows);
            QCOMPARE(kept.data().toString(), "c");
            QVERIFY(!dropped.isValid());
        }
    }

    void theFilterSaysWhatItHidesAndWhatItCannotRead()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("folder"));
        for (const char *name : {"alpha", "beta"})
            SP_MUST(desk.create("folder", {.name = name}));
        Driver driver(desk);
        SP_SHOWS(driver.row("sessions", "alpha"), "Not isolated");
        QVERIFY(driver.replaceText("filter", "host:folder alp"));
        SP_SHOWS(driver.text("tally"), "1 session · 1 hidden by the filter");
        QVERIFY(driver.replaceText("filter", "state:running"));
        SP_SHOWS(driver.text("sessionsPane"), "No sessions match");
        QVERIFY(driver.replaceText("filter", "idle>soon"));
        SP_SHOWS(driver.text("filterProblem"), "not a valid duration");
    }

    void bulkRemovalIsPreviewedAndReportsEachResult()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        SP_SKIP_IF(desk.addHost("folder"));
        writeFile(desk.scratch("project/mine"), "");
        SP_MUST(desk.create("local", {.name = "own"}));
        SP_MUST(desk.create("local", {.name = "lent", .workspace = desk.scratch("project")}));
        const auto vanishing = SP_MUST(desk.create("local", {.name = "vanishing"}));
        SP_MUST(desk.create("folder", {.name = "plain"}));
        Driver driver(desk);
        for (const char *name : {"own", "lent", "vanishing", "plain"})
            QVERIFY(driver.clickRow("sessions", name + QString(" |"), Qt::ControlModifier));
        QVERIFY(driver.click("remove"));

        SP_SHOWS(driver.row("steps", "local/own"), "every file in it are deleted");
        SP_SHOWS(driver.row("steps", "local/lent"), "project is left as it is");
        SP_SHOWS(driver.row("steps", "folder/plain"), "Skipped");
        SP_MUST(vanishing->change(Ability::Remove, {}));
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.row("steps", "local/own"), "Done");
        SP_SHOWS(driver.row("steps", "local/lent"), "Done");
        SP_SHOWS(driver.row("steps", "local/vanishing"), "no session named");
        QVERIFY(driver.click("cancel"));
        SP_EVENTUALLY(driver.text("sessions").count('\n') == 0);
        QVERIFY(fileExists(desk.scratch("project/mine")));
    }

    void aHostIsTestedAddedMarkedReadOnlyAndRemoved()
    {
        Desk desk;
        writeFile(desk.scratch("folders/project/file"), "");
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Add host"));
        QVERIFY(driver.replaceText("url", ("unix://" + desk.scratch("none.sock")).c_str()));
        QVERIFY(driver.click("testHost"));
        SP_SHOWS(driver.text("outcome"), "Nothing is listening");
        QVERIFY(driver.replaceText("url", ("file://" + desk.scratch("folders")).c_str()));
        QVERIFY(driver.click("testHost"));
        SP_SHOWS(driver.text("outcome"), "1 workspace");
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "A name is needed");
        QVERIFY(driver.replaceText("name", "work"));
        QVERIFY(driver.click("readOnly"));
        QVERIFY(driver.click("submit"));

        QVERIFY(driver.openRow("sessions", "project"));
        QVERIFY(driver.clickTab(SessionPage::Files));
        SP_SHOWS(driver.text("files"), "file");
        QVERIFY(!driver.find("upload")->isEnabled());

        QVERIFY(driver.clickRow("sidebar", "work read-only"));
        QVERIFY(driver.click("editHost"));
        QVERIFY(driver.click("removeHost"));
        QVERIFY(driver.click("confirm"));
        SP_SHOWS(driver.text("health"), "1 of 1");
    }

    void aFailedCreationKeepsWhatWasTyped()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        Driver driver(desk);
        SP_SHOWS(driver.text("health"), "1 of 1");
        QVERIFY(driver.click("newSandbox"));
        QVERIFY(driver.replaceText("name", "mine"));
        QVERIFY(driver.replaceText("workspace", "~"));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("outcome"), "your whole home folder");
        QVERIFY(driver.replaceText("workspace", ""));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("terminal"), "sandbox@mine");
    }

    void whatAnAgentWritesStaysTextAndEveryControlHasAName()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("folder"));
        const QString name = "<img src=x><b>&amp;";
        writeFile(desk.scratch("folders/" + name.toStdString() + "/<i>new\nline"), "<h1>big</h1>\x1b[2J");
        Driver driver(desk);
        SP_SHOWS(driver.text("sessions"), name);
        QTextDocument tip;
        tip.setHtml(driver.find<QTableView>("sessions")->model()->index(0, 0).data(Qt::ToolTipRole).toString());
        QCOMPARE(tip.toPlainText(), "folder/" + name);

        QTest::keyClick(&driver.window(), Qt::Key_K, Qt::ControlModifier);
        QVERIFY(driver.replaceText("query", "open img"));
        QTest::keyClick(driver.find("query"), Qt::Key_Return);
        QVERIFY(driver.clickTab(SessionPage::Files));
        QVERIFY(driver.clickRow("files", "<i>new\\nline"));
        SP_SHOWS(driver.text("preview"), "<h1>big</h1>\\x1b[2J");

        for (const QLabel *label : driver.window().findChildren<QLabel *>())
            QVERIFY2(label->textFormat() == Qt::PlainText, qPrintable(label->text()));
        for (const QWidget *widget : driver.window().findChildren<QWidget *>()) {
            const auto *button = qobject_cast<const QPushButton *>(widget);
            const bool isControl = !widget->objectName().isEmpty() && !widget->objectName().startsWith("qt_")
                                   && (widget->focusPolicy() & Qt::TabFocus) && !button;
            QVERIFY2(!isControl || !widget->accessibleName().isEmpty(), qPrintable(widget->objectName()));
        }
    }
};

SP_REGISTER_TEST(SessionsWindowTest)

} // namespace sandpiper::test

#include "sessions_window_test.moc"

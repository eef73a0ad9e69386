#include "core/base/system/disk.h"
#include "tests/support/faulty_host.h"
#include "tests/support/review_desk.h"
#include "tests/views/window/driver.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QScrollBar>

#include <random>

namespace sandpiper::test {

/// Arranging the table, and taking it elsewhere.
class TableWindowTest : public QObject
{
    Q_OBJECT

    void addFolderHost(const std::string &host, const std::vector<std::string> &names)
    {
        for (const std::string &name : names)
            writeFile(m_desk->scratch(host + "/" + name + "/file"), "");
        SP_MUST(m_desk->fleet().saveHost({host, "file://" + m_desk->scratch(host)}, {}, {}));
    }

    static QString namesIn(Driver &driver)
    {
        QStringList names;
        for (const QString &line : driver.text("sessions").split('\n'))
            names << line.section(" | ", 0, 0);
        return names.join(' ');
    }

    static void clickHeading(QTableView *table, int column)
    {
        QHeaderView *header = table->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(column) + 20, 10});
    }

    std::optional<Desk> m_desk;

private Q_SLOTS:
    void init() { m_desk.emplace(); }
    void cleanup() { m_desk.reset(); }

    void theLayoutIsRemembered()
    {
        SP_SKIP_IF(qEnvironmentVariableIsEmpty("DISPLAY") ? "there is no X server, and so no room for the window"s
                                                          : "");
        addFolderHost("east", {"a", "c"});
        addFolderHost("west", {"b"});
        int dragged = 0;
        {
            Driver driver(*m_desk);
            QTRY_COMPARE_WITH_TIMEOUT(namesIn(driver), "a b c", waitTimeout);
            auto *table = driver.find<QTableView>("sessions");
            driver.window().resize(1100, 720);
            QVERIFY(driver.click("columns") && Driver::chooseInMenu("Tenant"));
            QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Group by host"));
            clickHeading(table, SessionColumn::Name);
            clickHeading(table, SessionColumn::Name);
            QCOMPARE(namesIn(driver), "east c a west b");

            QWidget *header = table->horizontalHeader()->viewport();
            const QPoint edge(table->columnWidth(0) - 1, 10);
            QTest::mousePress(header, Qt::LeftButton, {}, edge);
            QTest::mouseMove(header, edge + QPoint(150, 0));
            QTest::mouseRelease(header, Qt::LeftButton, {}, edge + QPoint(150, 0));
            dragged = table->columnWidth(0);
            QCOMPARE(dragged, edge.x() + 151);
            QTest::keyClick(driver.find("scope"), Qt::Key_Down);
        }
        Driver driver(*m_desk);
        QTRY_COMPARE_WITH_TIMEOUT(namesIn(driver), "east c a west b", waitTimeout);
        QCOMPARE(driver.window().size(), QSize(1100, 720));
        QCOMPARE(driver.find<QTableView>("sessions")->columnWidth(0), dragged);
        QVERIFY(!driver.find<QTableView>("sessions")->isColumnHidden(SessionColumn::Tenant));
        QCOMPARE(driver.text("scope"), "All containers");
    }

    void aColumnStaysWhereItIsDragged()
    {
        addFolderHost("east", {"a"});
        const auto placeOfHost = [](Driver &driver) {
            return driver.find<QTableView>("sessions")->horizontalHeader()->visualIndex(SessionColumn::Host);
        };
        {
            Driver driver(*m_desk);
            QVERIFY(driver.clickRow("sessions", "east"));
            QHeaderView *header = driver.find<QTableView>("sessions")->horizontalHeader();
            const QPoint grip(header->sectionViewportPosition(SessionColumn::Host) + 20, 10);
            QTest::mousePress(header->viewport(), Qt::LeftButton, {}, grip);
            // Past State, and then on to Name, which stays first.
            QTest::mouseMove(header->viewport(), {header->sectionViewportPosition(SessionColumn::State) + 5, 10});
            QTest::mouseMove(header->viewport(), {20, 10});
            QTest::mouseRelease(header->viewport(), Qt::LeftButton, {}, {20, 10});
            QCOMPARE(placeOfHost(driver), 1);
        }
        Driver driver(*m_desk);
        QVERIFY(driver.clickRow("sessions", "east"));
        QCOMPARE(placeOfHost(driver), 1);
        QVERIFY(driver.click("columns") && Driver::chooseInMenu("Reset order"));
        QCOMPARE(placeOfHost(driver), SessionColumn::Host);
    }

    void aGroupFoldsAndStillCountsItsSessions()
    {
        addFolderHost("east", {"a", "c"});
        addFolderHost("west", {"b"});
        Driver driver(*m_desk);
        QTRY_COMPARE_WITH_TIMEOUT(namesIn(driver), "a b c", waitTimeout);
        auto *table = driver.find<QTableView>("sessions");
        const QAbstractItemModelTester tester(table->model());
        QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Group by host"));
        QVERIFY(driver.clickRow("sessions", "2 sessions"));
        QCOMPARE(namesIn(driver), "east west b");

        SP_MUST(removeTree(m_desk->scratch("east/a")));
        addFolderHost("north", {"d", "e"});
        SP_SHOWS(driver.row("sessions", "east"), "1 session");
        SP_SHOWS(driver.text("tally"), "4 sessions");
        QTest::keyClick(table, Qt::Key_End);
        SP_SHOWS(driver.text("tally"), "1 of 4 selected");
        QTest::keyClick(table, Qt::Key_Home);
        QTest::keyClick(table, Qt::Key_Return);
        QCOMPARE(namesIn(driver), "east c north d e west b");
        QTest::keyClick(table, Qt::Key_Return);
        QVERIFY(driver.replaceText("filter", "name:c"));
        QCOMPARE(namesIn(driver), "east c");
    }

    void aFilterIsSavedAndRowsAreMadeCompact()
    {
        addFolderHost("east", {"kept", "other"});
        Driver driver(*m_desk);
        QVERIFY(driver.clickRow("sessions", "kept"));
        const auto *table = driver.find<QTableView>("sessions");
        const int usual = table->rowHeight(0);
        QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Compact rows"));
        QVERIFY(table->rowHeight(0) < usual);

        QVERIFY(driver.replaceText("filter", "name:kept"));
        SP_EVENTUALLY(driver.window().isActiveWindow());
        Driver::press("Down");
        QVERIFY(Driver::chooseInMenu("Save this filter") && driver.replaceText("filterName", "Mine")
                && driver.click("submit"));
        SP_EVENTUALLY(driver.live().preferences().savedFilters.contains("mine"));
        QVERIFY(driver.replaceText("filter", "-saved:mine"));
        QCOMPARE(namesIn(driver), "other");
    }

    void aDamagedLayoutIsSetAsideAndSaidToBe()
    {
        const std::string folder = m_desk->fleet().folders().settings;
        addFolderHost("east", {"a"});
        writeFile(folder + "/view.json", "{ half");
        Driver driver(*m_desk);
        QVERIFY(driver.click("columns") && Driver::chooseInMenu("Tenant"));
        SP_SHOWS(driver.text("problems"), "view.json.damaged-");
        QVERIFY(driver.click("problemsAction") && !driver.find("problems"));
        SP_EVENTUALLY(!loadViewSettings(folder).value_or(ViewSettings()).hiddenColumns.contains("tenant"));
    }

    void theOrderHoldsThroughAnyChanges()
    {
        addFolderHost("east", {"seed"});
        addFolderHost("west", {"seed"});
        Driver driver(*m_desk);
        QVERIFY(driver.clickRow("sessions", "west"));
        auto *table = driver.find<QTableView>("sessions");
        auto *model = qobject_cast<SessionsModel *>(table->model());
        const QAbstractItemModelTester tester(model);
        std::map<QString, std::set<QString>> present = {{"east", {"seed"}}, {"west", {"seed"}}};
        std::mt19937 random(5);
        for (int round = 0; round < 6; ++round) {
            for (int step = 0; step < 30; ++step) {
                const QString host = random() % 2 == 0 ? "east" : "west";
                const QString name = QString("n%1e").arg(random() % 30);
                const std::string folder = m_desk->scratch((host + '/' + name).toStdString());
                SP_MUST(present[host].insert(name).second ? makePrivateFolder(folder) : removeTree(folder));
                if (!fileExists(folder))
                    present[host].erase(name);
            }
            const bool isGrouped = round % 3 != 2;
            const QString part = round % 2 == 0 ? "e" : "1";
            model->groupBy(isGrouped ? std::optional(SessionColumn::Host) : std::nullopt);
            // At once: the first letters alone would hide the selected row.
            driver.find<QLineEdit>("filter")->setText("name:seed," + part);

            QStringList expected;
            for (const auto &[host, names] : present) {
                if (isGrouped)
                    expected << host;
                expected << QStringList(names.begin(), names.end()).filter(QRegularExpression("seed|" + part));
            }
            if (!isGrouped)
                expected.sort();
            QTRY_COMPARE_WITH_TIMEOUT(namesIn(driver), expected.join(' '), waitTimeout);
            const QModelIndexList selected = table->selectionModel()->selectedRows(SessionColumn::Host);
            QCOMPARE(selected.size(), 1);
            QCOMPARE(selected.front().data().toString(), "west");
        }
    }

    void copiesAndExportsWithoutFormulas()
    {
        addFolderHost("east", {"=cmd()", "\"quoted", "plain, one", "hidden"});
        Driver driver(*m_desk);
        QVERIFY(driver.replaceText("filter", "-hidden"));
        QVERIFY(driver.clickRow("sessions", "=cmd"));
        QVERIFY(driver.clickRow("sessions", "quoted", Qt::ControlModifier));
        QTest::keyClick(driver.find("sessions"), Qt::Key_C, Qt::ControlModifier);
        const QStringList lines = QApplication::clipboard()->text().split('\n', Qt::SkipEmptyParts);
        QCOMPARE(lines.size(), 3);
        QCOMPARE(lines[0],
                 "name\tstate\tagent\tproject\thost\tcommand\tchanges_files\tcpu_percent\tmemory_bytes\tdisk_bytes");
        QVERIFY(lines[1].startsWith("\"\"\"quoted\"\tNot isolated\t\t\teast\t"));
        QVERIFY(lines[2].startsWith("'=cmd()\t"));

        QVERIFY(driver.click("tableTools") && Driver::chooseInMenu("Export as CSV"));
        QVERIFY(driver.chooseFile(m_desk->scratch("table.csv")));
        SP_SHOWS(driver.text("report"), "Saved");
        const std::string saved = SP_MUST(readFile(m_desk->scratch("table.csv"), mebibyte));
        QCOMPARE(std::ranges::count(saved, '\n'), 4);
        SP_CONTAINS(saved, "\r\n\"'=cmd()\",");
        SP_CONTAINS(saved, "\r\n\"plain, one\",\"Not isolated\",\"east\",");
    }

    void unexportedWorkIsMarkedAndAllSavedBeforeARemoval()
    {
        SP_SKIP_IF(m_desk->addHost("local"));
        const std::shared_ptr<SessionHandle> worked = SP_MUST(m_desk->create("local", {.name = "worked"}));
        SP_MUST(m_desk->create("local", {.name = "unused"}));
        SP_MUST(shell(*worked, "echo kept >result"));
        SP_MUST(
            m_desk->fleet().journal().record(activityOf(worked->info(), ActivityKind::Command, Actor::Agent, "make")));
        writeFile(m_desk->scratch("out/local-worked.tar.gz"), "earlier");
        Driver driver(*m_desk);
        QVERIFY(driver.clickRow("sessions", "worked") && driver.clickRow("sessions", "unused", Qt::ControlModifier));
        QVERIFY(driver.click("remove"));
        SP_EVENTUALLY(driver.text("steps").count("has not been exported") == 1);

        QVERIFY(driver.click("exportFirst") && driver.click("submit"));
        QVERIFY(driver.chooseFile(m_desk->scratch("out")));
        SP_SHOWS(driver.text("outcome"), "Saved 2 of 2");
        QCOMPARE(SP_MUST(shellIn(m_desk->scratch("out"),
                                 "cat local-worked.tar.gz; tar -xzOf 2-local-worked.tar.gz worked/result")),
                 "earlierkept\n"s);
        QVERIFY(driver.click("cancel"));
        SP_EVENTUALLY(driver.text("steps").contains("worked")
                      && !driver.text("steps").contains("has not been exported"));
    }

    void aHostsColourMarksItsPagesAlone()
    {
        addFolderHost("east", {"live"});
        addFolderHost("west", {"trial"});
        Driver driver(*m_desk);
        QVERIFY(driver.clickRow("sidebar", "east"));
        QVERIFY(driver.click("editHost"));
        QTest::keyClicks(driver.find("colour"), "r");
        QVERIFY(driver.click("submit"));
        SP_EVENTUALLY(driver.find("hostBand"));
        QCOMPARE(SP_MUST(SavedHosts(m_desk->fleet().folders().settings).load()).at(0).colour, "red"s);

        QVERIFY(driver.openRow("sessions", "live"));
        QCOMPARE(driver.find("hostBand")->accessibleName(), "east");
        QVERIFY(driver.clickRow("sidebar", "west"));
        QVERIFY(!driver.find("hostBand"));
        SP_REFUSED(Invalid, m_desk->fleet().saveHost({.name = "x", .url = "file:///", .colour = "mauve"}, {}, {}));
    }

    void theWelcomeLeadsToAHostAndThenStaysAway()
    {
        SP_MUST(makePrivateFolder(m_desk->scratch("empty")));
        Driver driver(*m_desk);
        QVERIFY(driver.click("welcomeAddHost"));
        QVERIFY(driver.replaceText("name", "work"));
        QTest::keyClick(driver.find("kind"), Qt::Key_End);
        QVERIFY(driver.replaceText("url", m_desk->scratch("empty").c_str()));
        QVERIFY(driver.click("submit"));
        SP_SHOWS(driver.text("sessionsPane"), "No sandboxes yet");
        QVERIFY(!driver.find("welcome"));
    }

    void everyPageFitsASmallScreen()
    {
        SP_SKIP_IF(m_desk->addHost("local"));
        SP_MUST(m_desk->create("local", {.name = "a-sandbox-whose-name-is-as-long-as-generated-ones-are"}));
        Driver driver(*m_desk);
        const QSize small(1024, 700);
        driver.window().resize(small);
        const auto fits = [&] {
            QCoreApplication::processEvents();
            return driver.window().minimumSizeHint().expandedTo(small) == small;
        };
        QVERIFY(driver.clickRow("sessions", "a-sandbox"));
        SP_EVENTUALLY(driver.find("remove")
                      && driver.find<QTableView>("sessions")->horizontalScrollBar()->maximum() == 0);
        QVERIFY(fits());
        QVERIFY(driver.openRow("sessions", "a-sandbox"));
        SP_SHOWS(driver.text("mounts"), "/workspace");
        const auto *mounts = driver.find<QTableView>("mounts");
        SP_EVENTUALLY(mounts->horizontalHeader()->length() <= mounts->viewport()->width());
        for (int tab = SessionPage::Overview; tab <= SessionPage::Logs; ++tab)
            QVERIFY2(driver.clickTab(static_cast<SessionPage::Tab>(tab)) && fits(), qPrintable(QString::number(tab)));
        for (const char *page : {"Activity", "Approvals", "Alerts", "Summary", "Usage", "Policy", "This computer"})
            QVERIFY2(driver.clickRow("sidebar", page) && fits(), page);
    }

    void staysInUseWhileAHostFailsAndHeals()
    {
        FaultyHost rig;
        SP_SKIP_IF(rig.start("docker"));
        const QString name = rig.session.name.c_str();
        Driver driver(rig.desk);
        SP_SHOWS(driver.row("sessions", name), "Running");
        rig.proxy->inject(Fault::Reset);
        SP_SHOWS(driver.row("sessions", name), "Seen ");
        SP_SHOWS(driver.text("hostState"), "docker is offline");
        QVERIFY(driver.openRow("sessions", name) && driver.clickTab(SessionPage::Activity));
        SP_SHOWS(driver.text("activity"), "Create");

        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        rig.proxy->inject(Fault::None);
        SP_SHOWS(driver.row("sessions", name), "Running");
        SP_EVENTUALLY(!driver.find("hostState"));
    }
};

SP_REGISTER_TEST(TableWindowTest)

} // namespace sandpiper::test

#include "table_window_test.moc"

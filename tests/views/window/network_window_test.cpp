#include "tests/support/front_door.h"
#include "tests/views/window/driver.h"

#include <future>

namespace sandpiper::test {

/// A real sandbox's connections, answered and changed in the real window.
class NetworkWindowTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void aConnectionIsAnsweredAndARefusedPlaceAllowed()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("local"));
        FrontDoor first(0);
        FrontDoor second(0);
        for (FrontDoor *server : {&first, &second})
            server->answer("GET", FrontDoor::reply(200, "welcome"));
        const auto placeOf = [](const FrontDoor &server) { return "127.0.0.1:" + QString::number(server.port()); };
        writeFile(desk.scratch("project/README"), "");
        const auto session = SP_MUST(desk.create(
            "local", {.name = "work", .workspace = desk.scratch("project"), .network = {{NetworkAccess::Ask}}}));
        const auto fetch = [&session](const FrontDoor &server) {
            return std::async(std::launch::async, [&session, url = server.url()] {
                return shell(*session, "curl -sm 60 --noproxy '' " + url).value_or("");
            });
        };
        Driver driver(desk);
        QVERIFY(driver.clickRow("sidebar", "Approvals"));
        auto fetching = fetch(first);
        SP_SHOWS(driver.text("approvalQuestion"), "May local/work connect to this place?");
        QCOMPARE(driver.text("approvalTarget"), placeOf(first));
        QVERIFY(driver.click("allowProject"));
        SP_SHOWS(driver.text("approvalPane"), "Nothing is waiting");
        QCOMPARE(fetching.get(), "welcome"s);

        // The row's own buttons follow its question: Allow, and then Deny.
        fetching = fetch(second);
        QVERIFY(driver.clickRow("sidebar", "Sessions"));
        // Until the question comes, the row shows the command, which names the place too.
        SP_EVENTUALLY(!driver.row("sessions", "work").contains("curl") && !driver.live().approvals().empty());
        SP_SHOWS(driver.row("sessions", "work"), placeOf(second));
        auto *table = driver.find<QTableView>("sessions");
        table->setColumnWidth(SessionColumn::LastCommand, 480);
        const QModelIndex question = table->model()->index(0, SessionColumn::LastCommand);
        const QRect cell = table->visualRect(question);
        const int past = table->fontMetrics().horizontalAdvance(question.data().toString() + "Allow");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, {cell.left() + past + 60, cell.center().y()});
        SP_EVENTUALLY(driver.live().approvals().empty());
        SP_CONTAINS(fetching.get(), "the user denied it");

        QVERIFY(driver.clickRow("sidebar", "Activity"));
        QVERIFY(driver.clickRow("activity", "Connect to " + placeOf(second)));
        QVERIFY(driver.click("changePlace"));
        SP_SHOWS(driver.row("networkRules", placeOf(first)), "Allowed | For the project");
        QCOMPARE(driver.text("place"), placeOf(second));
        QVERIFY(driver.click("allowPlace"));
        SP_SHOWS(driver.row("networkRules", placeOf(second)), "Allowed | For this session");
        QCOMPARE(fetch(second).get(), "welcome"s);
        QVERIFY(driver.replaceText("place", "<b>a</b>") && driver.click("denyPlace"));
        SP_SHOWS(driver.text("networkReport"), "“<b>a</b>” is not in the form");
        QVERIFY(driver.click("cancel"));

        QVERIFY(driver.clickRow("sidebar", "Sessions") && driver.openRow("sessions", "work"));
        QVERIFY(driver.click("changeNetwork") && driver.click("cutNetwork"));
        SP_SHOWS(driver.text("networkSummary"), "Its network is cut");
        SP_CONTAINS(fetch(first).get(), "has been cut");
        QVERIFY(driver.click("cancel"));
        SP_SHOWS(driver.row("facts", "Network"), "Cut");
    }
};

SP_REGISTER_TEST(NetworkWindowTest)

} // namespace sandpiper::test

#include "network_window_test.moc"

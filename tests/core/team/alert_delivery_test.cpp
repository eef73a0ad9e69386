#include "core/base/formats/json.h"
#include "core/base/system/disk.h"
#include "core/delivery/alert_courier.h"
#include "core/store/alert_log.h"
#include "tests/support/checks.h"
#include "tests/support/desk.h"
#include "tests/support/front_door.h"

namespace sandpiper::test {

/// The courier, with a web server that keeps what it is sent.
class AlertDeliveryTest : public QObject
{
    Q_OBJECT

    static constexpr const char *agentsText =
        "box/a asks: <!channel> @everyone <https://a.example|x> $(touch ran) `touch ran` \"&";

    static Result<void> raise(Desk &desk, const std::string &session)
    {
        return AlertLog(desk.fleet().journal())
            .store(std::array{Alert{
                .kind = Alert::AgentWaiting, .subject = {"box", session}, .text = agentsText, .raisedAt = now()}});
    }

    static Result<void> resolveAll(Desk &desk)
    {
        const AlertLog log(desk.fleet().journal());
        std::vector<Alert> open = SP_TRY(log.list());
        for (Alert &alert : open)
            alert.resolvedAt = now();
        return log.store(open);
    }

    static std::vector<Json> bodiesAt(const FrontDoor &door, const std::string &path)
    {
        std::vector<Json> bodies;
        for (const std::string &request : door.requests("POST " + path))
            bodies.push_back(parseJson(request.substr(request.find("\r\n\r\n"))).value());
        return bodies;
    }

private Q_SLOTS:
    void eachFormatGetsAnAlertAndItsEndAsText()
    {
        Desk desk;
        FrontDoor door(0);
        door.answer("POST", FrontDoor::reply(200, "ok"));
        const AlertTargets targets(desk.fleet().folders().settings);
        SP_MUST(targets.add({"plain", AlertTarget::PlainJson, door.url() + "/plain/?key=1", serviceTokenVariable}, {}));
        SP_MUST(targets.add({"chat", AlertTarget::Slack, door.url() + "/chat"}, {}));
        SP_MUST(targets.add({"script", AlertTarget::Command, "cd " + desk.scratch("") + "; cat >>got"}, {}));
        SP_MUST(
            targets.add({"elsewhere", AlertTarget::PlainJson, door.url() + "/other", {}, {}, {"another-host"}}, {}));
        SP_MUST(raise(desk, "over-before"));
        SP_MUST(resolveAll(desk));
        SP_MUST(raise(desk, "a"));

        const AlertCourier courier(desk.fleet().journal(), desk.environment());
        SP_EVENTUALLY(door.requests().size() == 2);
        SP_MUST(resolveAll(desk));
        const auto lines = [&desk] { return split(readFile(desk.scratch("got"), mebibyte).value_or(""), '\n'); };
        SP_EVENTUALLY(door.requests().size() == 4 && lines().size() == 2);

        const std::vector<Json> plain = bodiesAt(door, "/plain/?key=1 ");
        QCOMPARE(JsonView(plain.at(0))["state"].text(), "raised"s);
        QCOMPARE(JsonView(plain.at(1))["state"].text(), "resolved"s);
        QCOMPARE(JsonView(plain.at(1))["text"].text(), std::string(agentsText));
        QCOMPARE(door.requests("Authorization: Bearer " + serviceToken).size(), 2U);
        QCOMPARE(lines().at(1), toJsonText(plain.at(1)));
        QVERIFY(!fileExists(desk.scratch("ran")));

        const std::string chat = bodiesAt(door, "/chat ").at(1)["text"];
        SP_CONTAINS(chat, "Resolved: box/a asks: &lt;!channel&gt;");
        QVERIFY(!contains(chat, "@everyone") && !contains(chat, "<"));
    }

    void nothingIsLostToAnOutageOrARestart()
    {
        Desk desk;
        Journal &journal = desk.fleet().journal();
        FrontDoor door(0);
        door.answer("POST", FrontDoor::reply(503, "busy"));
        SP_MUST(AlertTargets(desk.fleet().folders().settings)
                    .add({"hook", AlertTarget::PlainJson, door.url() + "/secret-path"}, {}));
        SP_MUST(raise(desk, "a"));
        std::optional<AlertCourier> courier(std::in_place, journal, desk.environment());
        SP_EVENTUALLY(door.requests().size() >= 2);
        const std::string problem = SP_MUST(AlertCourier::problems(journal)).at("hook");
        SP_CONTAINS(problem, "HTTP status 503");
        QVERIFY(!contains(problem, "secret-path"));

        courier.reset();
        SP_MUST(resolveAll(desk));
        door.forgetRequests();
        door.answer("POST", FrontDoor::reply(200, "ok"));
        courier.emplace(journal, desk.environment());
        SP_EVENTUALLY(AlertCourier::problems(journal)->empty());
        courier.emplace(journal, desk.environment());
        SP_MUST(raise(desk, "b"));
        SP_EVENTUALLY(door.requests("\"b\"").size() == 1);
        std::string told;
        for (const Json &body : bodiesAt(door, "/"))
            told += body["session_id"].get<std::string>() + " " + body["state"].get<std::string>() + "; ";
        QCOMPARE(told, "a raised; a resolved; b raised; "s);
    }
};

SP_REGISTER_TEST(AlertDeliveryTest)

} // namespace sandpiper::test

#include "alert_delivery_test.moc"

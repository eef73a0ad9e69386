#include "core/base/units.h"
#include "core/monitor/session_filter.h"
#include "tests/support/checks.h"

namespace sandpiper::test {

class SessionFilterTest : public QObject
{
    Q_OBJECT

    /// The first letters of the sessions that pass.
    static std::string passing(const std::string &text)
    {
        SessionTraits unseen;
        unseen.blindSpot = "unseen";
        using enum SessionState;
        const Timestamp at = now();
        const std::vector<SessionRow> rows = {
            {.info = {.host = "prod",
                      .name = "Alpha",
                      .state = Running,
                      .tool = "lcode",
                      .tenant = "acme",
                      .stateSince = at - 1h},
             .usage = Usage{.memoryBytes = 2 * gibibyte, .memoryLimit = 4 * gibibyte, .cpuPercent = 50},
             .lastCommand = ActivityEvent{.at = at - 5s, .summary = "npm test"}},
            {.info =
                 {.host = "prod-eu", .name = "beta", .state = Paused, .tool = "dev container", .stateSince = at - 1h}},
            {.info = {.host = "prod",
                      .name = "crashed",
                      .state = Stopped,
                      .stateSince = at - 20min,
                      .exitCode = 137,
                      .outOfMemory = true}},
            {.info = {.host = "local", .name = "deaf", .state = Running, .stateSince = at - 1h, .traits = unseen}},
            {.info = {.host = "far", .name = "echo", .state = Running, .stateSince = at - 1h}, .staleSince = at},
        };
        const Result<SessionFilter> filter = SessionFilter::parse(text);
        std::string letters = filter ? "" : "error";
        for (const SessionRow &row : rows) {
            if (filter && filter->accepts(row, at))
                letters += lowercase(row.info.name.substr(0, 1));
        }
        return letters;
    }

private Q_SLOTS:
    void filters()
    {
        const std::vector<std::pair<std::string, std::string>> cases = {{"", "abcde"},
                                                                        {"state:", "error"},
                                                                        {"cpu>10", "a"},
                                                                        {"CPU >= 50%", "a"},
                                                                        {"cpu>50", ""},
                                                                        {"-cpu>10", "bcde"},
                                                                        {"memory>1g", "a"},
                                                                        {"memory<1g", ""},
                                                                        {"memory>40%", "a"},
                                                                        {"cpu>", "error"},
                                                                        {"cpu:10", "error"},
                                                                        {"disk<1g", ""},
                                                                        {"swap>1g", "error"},
                                                                        {"state=running", "error"},
                                                                        {">5", "error"},
                                                                        {"my_key:x", "error"},
                                                                        {"\"a>b\"", ""},
                                                                        {"state:running", "ad"},
                                                                        {" STATE: Run,paused ", "abd"},
                                                                        {"-state:running", "bce"},
                                                                        {"state:attention", "c"},
                                                                        {"host:prod", "ac"},
                                                                        {"tenant:ACME", "a"},
                                                                        {"tool:\"dev container\"", "b"},
                                                                        {"idle>10m", "bc"},
                                                                        {"idle > 10m host:prod", "c"},
                                                                        {"idle<1m", "a"},
                                                                        {"idle <= 1m", "a"},
                                                                        {"alp", "a"},
                                                                        {"npm test", "a"},
                                                                        {"state:asleep", "b"},
                                                                        {"state:dozing", "error"},
                                                                        {"colour:red", "error"},
                                                                        {"python:3.12", ""},
                                                                        {"host:\"This computer\"", "d"},
                                                                        {"idle>soon", "error"}};
        for (const auto &[text, expected] : cases)
            QCOMPARE(text + " → " + passing(text), text + " → " + expected);
    }
};

SP_REGISTER_TEST(SessionFilterTest)

} // namespace sandpiper::test

#include "session_filter_test.moc"

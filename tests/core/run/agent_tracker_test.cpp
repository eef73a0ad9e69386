#include "core/keeper/agent_tracker.h"
#include "tests/support/checks.h"

namespace sandpiper::test {

class AgentTrackerTest : public QObject
{
    Q_OBJECT

private Q_SLOTS:
    void tellsTheState_data()
    {
        // A step that starts with ">" is typed, and any other is the program's output.
        QTest::addColumn<QStringList>("steps");
        QTest::addColumn<QString>("state");
        const auto add = [](const char *name, const QStringList &steps, const char *state) {
            QTest::newRow(name) << steps << state;
        };
        add("output tells nothing", {"working...\r\n"}, "unknown");
        add("a folder in the title tells nothing", {"\033]0;me@box: ~/waiting\a"}, "unknown");
        add("the bell", {"\a"}, "waiting");
        add("OSC 777", {"\033]777;notify;Agent;Pick one\033\\"}, "waiting");
        add("an arrow answers nothing", {"\a", ">\033[B", ">\033[I"}, "waiting");
        add("Enter answers", {"\a", ">\033[13u"}, "working");
        add("a spinner", {"\033]2;⠋ api\a", "\033]2;⠙ api\a"}, "working");
        add("a spinner at the start is no task", {"\033]2;⠋ api\a", "\033]2;api\a"}, "unknown");
        const QStringList asking = {"\033]777;sandpiper;working\a", "\033]0;◐ a\a", "\033]777;sandpiper;waiting\a",
                                    "\033]0;✳ a\a"};
        add("a key that starts no spinner is no answer", asking + QStringList{">x", ">4", ">\r"}, "waiting");
        add("a spinner shows an answer", asking + QStringList{">1", "\033]0;◑ a\a"}, "working");
        add("a spinner that ends", {">\r", "\033]2;⠋ api\a", "\033]2;api\a", "\033]9;Finished\a"}, "done");
        add("a title that asks", {"\033]0;[ ! ] Action Required | api\a"}, "waiting");
        add("a progress bar is no notification", {"\033]9;4;3\a"}, "working");
        add("a progress bar that fails", {"\033]9;4;2;50\a"}, "failed");
        add("hooks outrank the bell", {"\033]777;sandpiper;done\a", "\a"}, "done");
        add("a hook that waits",
            {"\033]777;sandpiper;working\a", "\033]2;⠋ a\a", "\033]777;sandpiper;waiting\a", "\033]2;a\a"}, "waiting");
    }

    void tellsTheState()
    {
        QFETCH(QStringList, steps);
        QFETCH(QString, state);
        terminal::Emulator emulator(80, 24);
        keeper::AgentTracker tracker;
        for (const QString &step : steps) {
            if (step.startsWith('>'))
                tracker.takeInput(step.mid(1).toStdString());
            else
                emulator.feed(step.toStdString());
            for (const terminal::Signal &signal : emulator.takeSignals())
                tracker.takeSignal(signal);
        }
        const std::optional<AgentState> told = tracker.status().state;
        QCOMPARE(std::string(told ? nameOf(*told) : "unknown"), state.toStdString());
    }
};

SP_REGISTER_TEST(AgentTrackerTest)

} // namespace sandpiper::test

#include "agent_tracker_test.moc"

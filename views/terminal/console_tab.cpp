#include "views/terminal/console_tab.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "views/common/words.h"

#include <QKeyEvent>

namespace sandpiper {
namespace {

/// More could not be laid out without a stall, and would scroll out of the view anyway.
constexpr size_t maxConsoleOutput = mebibyte;

enum class Ink { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33 };

std::string inked(Ink ink, const QString &text)
{
    return QString("\033[%1m%2\033[0m").arg(QString::number(static_cast<int>(ink)), text).toStdString();
}

// lupdate would file ConsoleTab::tr() under the wrong context in the next two, so they use QObject's.

/// Whole lines, and nothing left open that could swallow or recolour what follows.
std::string consoleBlock(std::string_view output)
{
    constexpr std::string_view cancelSequence = "\x18\033[0m";
    if (output.empty())
        return {};
    std::string block;
    if (output.size() > maxConsoleOutput) {
        block =
            inked(Ink::Yellow,
                  QObject::tr("… the first %1 are not shown").arg(shown(formatSize(output.size() - maxConsoleOutput))))
            + "\n";
        output.remove_prefix(output.size() - maxConsoleOutput);
    }
    const bool endsLine = output.ends_with('\n');
    return block.append(output.substr(0, output.size() - (endsLine ? 1 : 0))).append(cancelSequence).append("\n");
}

std::string consoleEnding(const ConsoleReply &reply)
{
    const std::string took = inked(Ink::Faint, " · " + shown(formatElapsed(reply.elapsed)));
    if (failedWith(reply.outcome, ErrorKind::Cancelled)) {
        const QString doubt = shown(reply.outcome.error().remedy);
        return inked(Ink::Yellow,
                     doubt.isEmpty() ? QObject::tr("■ stopped") : QObject::tr("■ no longer waiting. %1").arg(doubt))
               + took;
    }
    if (!reply.outcome)
        return inked(Ink::Red, "✕ " + shown(reply.outcome.error()));

    const CommandOutcome &outcome = *reply.outcome;
    const bool succeeded = outcome.exitCode == 0;
    std::string ending =
        inked(succeeded ? Ink::Green : Ink::Red, (succeeded ? "✓ " : "✕ ") + shown(outcome.ending())) + took;
    if (outcome.mayStillRun)
        ending += inked(Ink::Yellow, QObject::tr(" · what it started may still be running"));
    if (outcome.truncated)
        ending += inked(Ink::Yellow, QObject::tr(" · ▲ truncated: the service sent only the start of the output"));
    return ending;
}

} // namespace

ConsoleTab::ConsoleTab(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_state(new Banner("consoleState"))
    , m_output(new LogView(this))
    , m_prompt(new ElidedLabel("muted"))
    , m_line(new ConsoleLine)
    , m_stop(makeButton("interrupt", tr("Interrupt")))
    , m_running(live.workers())
{
    QPlainTextEdit *output = m_output->widget();
    output->setObjectName("console");
    output->installEventFilter(this);
    output->setAccessibleName(tr("Output of commands"));
    output->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    output->setPlaceholderText(
        tr("This host has no terminals, so each line runs in a shell of its own and shows its output when it ends. The "
           "working directory carries over. Running a command resets the idle timer."));
    m_prompt->setObjectName("prompt");
    m_prompt->setFont(Theme::codeFont());
    m_prompt->setMaximumWidth(360);
    m_stop->setToolTip("Ctrl+C");
    setLayout(
        makeColumn({m_state, Grow{output}, makeRule(), makeRow({m_prompt, Grow{m_line}, m_stop}, {12, 8, 12, 8})}));
    setFocusProxy(m_line);

    connect(m_line, &QLineEdit::returnPressed, this, &ConsoleTab::takeLine);
    connect(m_line, &ConsoleLine::interrupted, this, &ConsoleTab::interrupt);
    connect(m_line, &ConsoleLine::clearRequested, m_output, &LogView::reset);
    connect(m_stop, &QPushButton::clicked, this, &ConsoleTab::interrupt);
    m_clock.callOnTimeout(this, &ConsoleTab::showPrompt);
}

ConsoleTab::~ConsoleTab()
{
    m_interrupt.request_stop();
}

void ConsoleTab::sessionChanged()
{
    const auto session = sessionFor(Ability::Commands);
    const auto startable = sessionFor(Ability::Start);
    NoticeAction offer;
    if (startable)
        offer = {titleOf(Ability::Start, (*startable)->info()), [this] { Q_EMIT changeRequested(Ability::Start); }};
    m_state->showMessage(problemIn(session), Tone::Warning, offer);
    showPrompt();
}

/// After a click in the output, Ctrl+C with nothing to copy still interrupts, and typing still reaches the line.
bool ConsoleTab::eventFilter(QObject *, QEvent *event)
{
    const auto *key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent *>(event) : nullptr;
    if (key && key->matches(QKeySequence::Copy) && !m_output->widget()->textCursor().hasSelection()) {
        interrupt();
        return true;
    }
    if (!key || key->text().isEmpty() || !key->text().front().isPrint())
        return false;
    m_line->setFocus();
    m_line->insert(key->text());
    return true;
}

void ConsoleTab::takeLine()
{
    // The line stays where it was typed until it can run.
    if (!sessionFor(Ability::Commands) || m_line->text().trimmed().isEmpty())
        return;
    m_waiting << m_line->take();
    runNextLine();
}

void ConsoleTab::runNextLine()
{
    const auto session = sessionFor(Ability::Commands);
    if (!session)
        m_waiting.clear();
    showPrompt();
    if (m_waiting.isEmpty() || m_running.isRunning())
        return;
    const std::string line = m_waiting.takeFirst().toStdString();
    m_output->feed(inked(Ink::Faint, m_prompt->text() + ' ') + inked(Ink::Bold, shown(line)) + "\n");
    m_output->follow();

    // This is not the job's own token, because a run that is interrupted still has a reply.
    m_interrupt = {};
    m_began = Deadline::clock::now();
    m_running.startStream([open = *session, folder = m_folder, line, stop = m_interrupt.get_token()](
                              const Call &) { return runConsoleLine(*open, folder, line, {.stop = stop}); },
                          [this](const ConsoleReply &reply) { showReply(reply); });
    m_clock.start(1s);
    showPrompt();
}

void ConsoleTab::interrupt()
{
    m_waiting.clear();
    if (m_running.isRunning())
        m_interrupt.request_stop();
    else
        m_line->clear();
    m_line->setFocus();
}

void ConsoleTab::showReply(const ConsoleReply &reply)
{
    m_folder = reply.folder;
    m_output->feed(consoleBlock(reply.output) + consoleBlock(reply.errors) + consoleEnding(reply) + "\n\n");
    m_clock.stop();
    // What was typed ahead counted on this having run.
    if (!reply.outcome)
        m_waiting.clear();
    runNextLine();
}

void ConsoleTab::showPrompt()
{
    const SessionRow *row = live().row(key());
    const auto elapsed = std::chrono::duration_cast<Milliseconds>(Deadline::clock::now() - m_began);
    if (m_running.isRunning())
        m_prompt->setLine(tr("Running for %1").arg(shown(formatAge(elapsed)))
                          + (m_waiting.isEmpty() ? QString() : tr(", %1 waiting").arg(m_waiting.size())));
    else
        m_prompt->setLine(shown(m_folder.empty() && row ? row->info.workDir : m_folder) + " $");
    m_stop->setVisible(m_running.isRunning());
    m_stop->setText(row && !row->info.traits->commands.stoppable ? tr("Stop waiting") : tr("Interrupt"));
}

} // namespace sandpiper

#include "views/terminal/shell_pane.h"

#include "core/run/launch.h"
#include "views/common/words.h"
#include "views/terminal/terminal_view.h"

#include <QLayout>

namespace sandpiper {

ShellPane::ShellPane(LiveFleet &live, SessionKey key, ShellChoice choice, bool opensAtOnce)
    : SessionTab(live, std::move(key))
    , m_choice(std::move(choice))
    , m_view(new TerminalView)
    , m_state(new Banner("terminalState"))
    , m_pane(new StatePane("terminalPane", m_view))
    , m_link(live.workers(),
             [this](std::string_view bytes) {
                 m_hasText = true;
                 m_view->feed(bytes);
                 // The program's modes, which say how to paste, come with the rest of what it has shown.
                 if (!m_toPaste.empty())
                     QTimer::singleShot(300ms, this,
                                        [this, text = std::exchange(m_toPaste, {})] { m_view->pasteUnsent(text); });
             })
    , m_opensWhenAble(opensAtOnce)
{
    m_view->setObjectName("terminal");
    setLayout(makeColumn({m_state, Grow{m_pane}}));
    setFocusProxy(m_pane);

    connect(m_view, &TerminalView::gridSizeChanged, this, [this] { m_link.resize(viewer().size); });
    connect(m_view, &TerminalView::input, this, &ShellPane::send);
}

ShellPane::ShellPane(LiveFleet &live, SessionKey key, const KeptTerminal &terminal)
    : ShellPane(live, std::move(key), {}, false)
{
    m_agent = terminal.runsAgent ? shown(terminal.title) : QString();
    *m_number = terminal.number;
    m_isKept = true;
    m_joinsWhenAble = true;
}

keeper::Viewer ShellPane::viewer() const
{
    const auto colour = [this](QPalette::ColorRole role) { return m_view->palette().color(role).rgb() & RGB_MASK; };
    return {{m_view->gridSize().width(), m_view->gridSize().height()}, colour(QPalette::Text), colour(QPalette::Base)};
}

void ShellPane::send(const QByteArray &bytes)
{
    if (m_promptEnd.isEmpty() && !bytes.startsWith('\033'))
        m_promptEnd = lastCharacterBeforeCursor();
    m_hasEnteredCommand |= bytes.contains('\r');
    if (m_link.isOpen() && !m_link.send({bytes.data(), static_cast<size_t>(bytes.size())}))
        m_state->showDismissible(tr("The input was not sent: at most 16 MiB can be queued for the program to read."),
                                 Tone::Warning);
}

QString ShellPane::lastCharacterBeforeCursor() const
{
    const auto [row, column] = m_view->content().cursor().position;
    return QString::fromStdString(m_view->content().grid().line(row).text(0, column)).trimmed().right(1);
}

/// A host that cannot keep a terminal cannot say what runs in one either. So a program is taken to run unless the
/// cursor is behind what looks like the first prompt.
bool ShellPane::wouldEndProgram() const
{
    return !m_isKept && m_link.isOpen() && m_hasEnteredCommand
           && (m_view->content().isAlternate() || m_promptEnd.isEmpty() || lastCharacterBeforeCursor() != m_promptEnd);
}

void ShellPane::showLoading()
{
    m_isLoading = true;
    m_pane->showLoading(tr("Looking for its terminals…"));
}

void ShellPane::openWhenAble()
{
    m_isLoading = false;
    m_opensWhenAble = true;
    if (isVisible())
        sessionChanged();
}

void ShellPane::pasteUnsent(std::string text)
{
    if (m_link.isOpen() && m_hasText)
        m_view->pasteUnsent(std::move(text));
    else
        m_toPaste = std::move(text);
}

void ShellPane::sessionChanged()
{
    const auto session = sessionFor(Ability::Terminal);
    if (m_link.isOpen() && failedWith(session, ErrorKind::ReadOnly)) {
        m_link.close();
        m_view->resetModes();
        m_joinsWhenAble = number() != 0;
    }

    if (m_isLoading)
        return;
    if (m_link.isOpen())
        m_state->showMessage(problemIn(session), Tone::Warning);
    else if (m_joinsWhenAble && live().open(key()) && !failedWith(session, ErrorKind::ReadOnly))
        join();
    else if (session && m_opensWhenAble)
        start();
    else
        showIdle();
}

void ShellPane::join()
{
    m_joinsWhenAble = false;
    showView();
    // The keeper sends all that the terminal has shown.
    m_view->feed("\033c\033[3J");
    connectTo(
        [session = live().open(key()), number = number(), viewer = viewer()](const Call &call) -> TerminalLink::Opened {
            return SP_TRY(SP_TRY(session)->terminals().join(number, viewer, call.within(10s))).channel;
        });
}

void ShellPane::start()
{
    const auto session = sessionFor(Ability::Terminal);
    if (!session) {
        showIdle();
        return;
    }
    m_opensWhenAble = false;
    m_isKept = (*session)->terminals().areKept().has_value();
    m_number = std::make_shared<std::atomic<int>>();
    m_hasEnteredCommand = false;
    showView();
    if (m_hasText)
        m_view->feed("\r\n");
    connectTo([open = *session, choice = m_choice, runsAgent = !m_agent.isEmpty(), isKept = m_isKept, viewer = viewer(),
               number = m_number](const Call &call) -> TerminalLink::Opened {
        if (!isKept)
            return open->openTerminal(viewer.size, call.within(10s), choice);
        keeper::Attachment started = SP_TRY(runsAgent ? run::launchAgentAgain(*open, {}, viewer, call)
                                                      : open->terminals().startShell(choice, viewer, call));
        *number = started.number;
        return std::move(started.channel);
    });
}

void ShellPane::showView()
{
    m_state->showMessage({});
    m_pane->showContents();
    // The keeper draws for the size that it is told, which must be the one without the banner.
    layout()->activate();
}

void ShellPane::connectTo(TerminalLink::Opener opener)
{
    m_failure.reset();
    m_view->setAnswersQueries(!m_isKept);
    m_view->setFocus();
    m_link.open(std::move(opener), [this](const TerminalLink::Ending &ending) { showEnding(ending); });
}

void ShellPane::showEnding(const TerminalLink::Ending &ending)
{
    m_view->resetModes();
    // A shell's number is free for the next one.
    if (m_agent.isEmpty())
        *m_number = 0;
    const QString subject = m_agent.isEmpty() ? tr("The shell") : m_agent;
    if (!ending)
        m_failure = ending.error();
    else if (*ending)
        m_ending = tr("%1 ended with exit code %2.").arg(subject).arg(**ending);
    else
        m_ending = m_isKept ? tr("%1 was ended.").arg(subject) : tr("The connection to the shell was lost.");
    showIdle();
}

void ShellPane::showIdle()
{
    const auto session = sessionFor(Ability::Terminal);
    const auto startable = sessionFor(Ability::Start);
    NoticeAction offer;
    if (session && !(m_failure && m_failure->kind == ErrorKind::Unsupported)) {
        const QString again = m_agent.isEmpty() ? tr("Open a new shell") : tr("Run it again");
        offer = {m_failure ? tr("Try again") : again, [this] { start(); }};
    } else if (startable) {
        const auto startAndOpen = [this] {
            m_opensWhenAble = true;
            Q_EMIT changeRequested(Ability::Start);
        };
        const QString words = m_agent.isEmpty() ? tr("%1 and open a shell") : tr("%1 and run the agent again");
        offer = {words.arg(titleOf(Ability::Start, (*startable)->info())), startAndOpen};
    }

    const std::optional<Error> obstacle = session ? m_failure : session.error();
    if (m_hasText && obstacle)
        m_state->showMessage(session && m_isKept ? shown(*obstacle) : shown(obstacle->message), Tone::Warning, offer);
    else if (m_hasText)
        m_state->showMessage(m_ending, m_agent.isEmpty() ? Tone::Warning : Tone::Plain, offer);
    else if (obstacle && m_failure && obstacle->kind != ErrorKind::Unsupported)
        m_pane->showError(*obstacle, offer);
    else if (obstacle)
        m_pane->showMessage(shown(obstacle->message), startable ? QString() : shown(obstacle->remedy), offer);
    else
        m_pane->showMessage(m_ending, {}, offer);
}

} // namespace sandpiper

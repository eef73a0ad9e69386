#include "views/terminal/shell_pane.h"

#include "views/common/words.h"
#include "views/terminal/terminal_view.h"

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
             })
    , m_opensWhenAble(opensAtOnce)
{
    m_view->setObjectName("terminal");
    setLayout(makeColumn({m_state, Grow{m_pane}}));
    setFocusProxy(m_pane);

    connect(m_view, &TerminalView::gridSizeChanged, this, [this] { m_link.resize(gridSize()); });
    connect(m_view, &TerminalView::input, this, [this](const QByteArray &bytes) {
        if (m_link.isOpen() && !m_link.send({bytes.data(), static_cast<size_t>(bytes.size())}))
            m_state->showDismissible(
                tr("The input was not sent: at most 16 MiB can be queued for the program to read."), Tone::Warning);
    });
}

TerminalSize ShellPane::gridSize() const
{
    return {m_view->gridSize().width(), m_view->gridSize().height()};
}

void ShellPane::sessionChanged()
{
    const auto session = sessionFor(Ability::Terminal);
    if (failedWith(session, ErrorKind::ReadOnly)) {
        m_link.close();
        m_view->resetModes();
    }

    if (m_link.isOpen())
        m_state->showMessage(problemIn(session), Tone::Warning);
    else if (session && m_opensWhenAble)
        openShell();
    else
        showIdle();
}

void ShellPane::openShell()
{
    const auto session = sessionFor(Ability::Terminal);
    if (!session) {
        showIdle();
        return;
    }
    m_opensWhenAble = false;
    m_failure.reset();
    m_state->showMessage({});
    m_pane->showContents();

    if (m_hasText)
        m_view->feed("\r\n");
    m_view->setFocus();
    m_link.open(*session, gridSize(), m_choice, [this](const TerminalLink::Ending &ending) { showEnding(ending); });
}

void ShellPane::showEnding(const TerminalLink::Ending &ending)
{
    m_view->resetModes();
    if (!ending)
        m_failure = ending.error();
    else if (*ending)
        m_ending = tr("The shell ended with exit code %1.").arg(**ending);
    else
        m_ending = tr("The connection to the shell was lost.");
    showIdle();
}

void ShellPane::showIdle()
{
    const auto session = sessionFor(Ability::Terminal);
    const auto startable = sessionFor(Ability::Start);
    NoticeAction offer;
    if (session && !(m_failure && m_failure->kind == ErrorKind::Unsupported)) {
        offer = {m_failure ? tr("Try again") : tr("Open a new shell"), [this] { openShell(); }};
    } else if (startable) {
        const auto startAndOpen = [this] {
            m_opensWhenAble = true;
            Q_EMIT changeRequested(Ability::Start);
        };
        offer = {tr("%1 and open a shell").arg(titleOf(Ability::Start, (*startable)->info())), startAndOpen};
    }

    const std::optional<Error> obstacle = session ? m_failure : session.error();
    if (m_hasText)
        m_state->showMessage(obstacle ? shown(obstacle->message) : m_ending, Tone::Warning, offer);
    else if (obstacle && m_failure && obstacle->kind != ErrorKind::Unsupported)
        m_pane->showError(*obstacle, offer);
    else if (obstacle)
        m_pane->showMessage(shown(obstacle->message), startable ? QString() : shown(obstacle->remedy), offer);
    else
        m_pane->showMessage(m_ending, {}, offer);
}

} // namespace sandpiper

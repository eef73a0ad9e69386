#include "views/terminal/terminal_tab.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/gate/session_terminals.h"
#include "views/common/words.h"
#include "views/terminal/jobs_dialog.h"
#include "views/terminal/shell_dialog.h"
#include "views/terminal/terminal_view.h"

#include <QMenu>

#include <QPointer>
#include <QTabBar>
#include <QToolButton>

namespace sandpiper {

TerminalTab::TerminalTab(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_tabBar(new QTabBar)
    , m_add(makeIconButton("plus", tr("New terminal (Ctrl+Shift+T)")))
    , m_more(makeIconButton("more", tr("More terminal actions")))
    , m_search(new TerminalSearch)
    , m_report(new Banner("terminalReport"))
    , m_panes(new QStackedWidget)
    , m_loading(live.workers())
    , m_storing(live.workers())
    , m_saving(live.workers())
    , m_finding(live.workers())
    , m_ending(live.workers())
{
    m_tabBar->setObjectName("shells");
    m_tabBar->setAccessibleName(tr("Terminals"));
    m_tabBar->setExpanding(false);

    m_tabBar->setFocusPolicy(Qt::NoFocus);
    QToolButton *find = makeIconButton("search", tr("Find (Ctrl+Shift+F)"));
    setLayout(makeColumn({makeRow({m_tabBar, m_add, Stretch(), find, m_more}, {pageMargin - 8, 4, pageMargin, 4}, 4),
                          makeRule(), m_search, m_report, Grow{m_panes}}));

    connect(m_tabBar, &QTabBar::currentChanged, this, &TerminalTab::showShell);
    connect(m_add, &QToolButton::clicked, this, [this] { addShell({}); });
    connect(find, &QToolButton::clicked, m_search, &TerminalSearch::open);
    connect(m_more, &QToolButton::clicked, this, &TerminalTab::showMenu);
    const auto step = [this](int by) {
        m_tabBar->setCurrentIndex((m_tabBar->currentIndex() + m_tabBar->count() + by) % m_tabBar->count());
    };
    addShortcut(this, Qt::CTRL | Qt::Key_Tab, [step] { step(1); });
    addShortcut(this, Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, [step] { step(-1); });
    addShortcut(this, Qt::CTRL | Qt::SHIFT | Qt::Key_T, [this] { m_add->click(); });
    addShortcut(this, Qt::CTRL | Qt::SHIFT | Qt::Key_F, [this] { m_search->open(); });
    addShortcut(this, Qt::CTRL | Qt::SHIFT | Qt::Key_S, [this] { askWhereToSaveText(); });
    if (ShellPane *first = addShell({}, !keepsTerminals()); keepsTerminals()) {
        m_placeholder = first;
        first->showLoading();
    }
    // A terminal may be opened from the command line, or in another window.
    connect(&live, &LiveFleet::rowsUpdated, this, [this] {
        const SessionRow *row = SessionTab::live().row(SessionTab::key());
        if (row && row->work != m_work && (isVisible() || !m_placeholder))
            findKeptTerminals();
    });

    m_loading.start(
        {}, [folder = live.fleet().folders().settings](const Call &) { return loadTerminalSettings(folder); },
        [this](const Result<TerminalSettings> &stored) {
            if (!stored)
                m_report->showDismissible(shown(stored.error()), Tone::Warning);
            m_settings = stored.value_or(TerminalSettings());
            applySettings();
        });
}

void TerminalTab::sessionChanged()
{
    const auto session = sessionFor(Ability::Terminal);
    m_add->setEnabled(session.has_value());
    findKeptTerminals();
}

bool TerminalTab::keepsTerminals() const
{
    const auto session = live().open(key());
    return session && (*session)->terminals().areKept();
}

QStringList TerminalTab::losses() const
{
    QStringList lines;
    for (int place = 0; place < m_panes->count(); ++place) {
        if (paneAt(place)->wouldEndProgram())
            lines << tr("A program seems to be running in the terminal “%1”, which this host cannot keep. It would be "
                        "ended.")
                         .arg(m_tabBar->tabText(place));
    }
    return lines;
}

void TerminalTab::findKeptTerminals()
{
    if (!m_placeholder && !keepsTerminals())
        return;
    const SessionRow *row = live().row(key());
    m_work = row ? row->work : nullptr;
    const auto list = [session = live().open(key())](const Call &) -> Result<std::vector<KeptTerminal>> {
        return SP_TRY(session)->terminals().list();
    };
    m_finding.start({}, list, [this](const Result<std::vector<KeptTerminal>> &terminals) {
        adopt(terminals.value_or(std::vector<KeptTerminal>()));
    });
}

void TerminalTab::adopt(const std::vector<KeptTerminal> &terminals)
{
    std::set<int> shownNumbers;
    for (int place = 0; place < m_panes->count(); ++place) {
        // Its terminal would be taken for someone else's. They are looked for again with the session's next news.
        if (paneAt(place)->isStarting() && !m_placeholder) {
            m_work.reset();
            return;
        }
        shownNumbers.insert(paneAt(place)->number());
    }
    const int current = m_tabBar->currentIndex();
    const int before = m_panes->count();
    for (const KeptTerminal &terminal : terminals) {
        if (shownNumbers.contains(terminal.number) || !(terminal.isRunning || m_placeholder))
            continue;
        const bool isUsualShell = !terminal.runsAgent && terminal.title == SessionTerminals::usualShellTitle;
        // The placeholder has taken the first number.
        m_opened -= m_placeholder && m_panes->count() == before ? 1 : 0;
        addPane(new ShellPane(live(), key(), terminal),
                isUsualShell ? tr("Shell %1").arg(++m_opened) : shown(terminal.title));
    }
    ShellPane *placeholder = std::exchange(m_placeholder, nullptr);
    if (placeholder && m_panes->count() > before)
        closeShell(placeholder);
    else if (placeholder)
        placeholder->openWhenAble();
    m_tabBar->setCurrentIndex(current);
    if (!m_toPaste.empty())
        pasteUnsent(std::exchange(m_toPaste, {}));
}

void TerminalTab::pasteUnsent(std::string text)
{
    if (m_placeholder) {
        m_toPaste = std::move(text);
        return;
    }
    for (int place = 0; place < m_panes->count(); ++place) {
        if (paneAt(place)->runsAgent())
            m_tabBar->setCurrentIndex(place);
    }
    paneAt(m_tabBar->currentIndex())->pasteUnsent(std::move(text));
}

ShellPane *TerminalTab::addShell(const ShellChoice &choice, bool opensAtOnce)
{
    auto *pane = new ShellPane(live(), key(), choice, opensAtOnce);
    QString title = choice.program.empty() ? tr("Shell %1").arg(++m_opened) : shown(path::name(choice.program));
    if (!choice.user.empty())
        title = tr("%1 as %2").arg(title, shown(choice.user));
    addPane(pane, title);
    m_tabBar->setCurrentIndex(m_tabBar->count() - 1);
    return pane;
}

void TerminalTab::addPane(ShellPane *pane, const QString &title)
{
    connect(pane, &SessionTab::changeRequested, this, &SessionTab::changeRequested);
    connect(pane->view(), &TerminalView::zoomRequested, this, &TerminalTab::zoom);
    m_panes->addWidget(pane);
    applySettings();

    const int place = m_tabBar->addTab(withoutMnemonic(title.left(40)));
    m_tabBar->setUsesScrollButtons(m_tabBar->count() > 1);
    QToolButton *close = makeIconButton("close", tr("End this terminal"));
    close->setObjectName("closeShell");
    close->setFocusPolicy(Qt::NoFocus);
    connect(close, &QToolButton::clicked, this, [this, pane] { askToEnd(pane); });
    m_tabBar->setTabButton(place, QTabBar::RightSide, close);
}

void TerminalTab::askToEnd(ShellPane *pane)
{
    const auto ask = [this, chosen = QPointer(pane)](const QString &loss) {
        const auto end = [this, chosen] {
            if (chosen)
                endKept(chosen);
        };
        if (loss.isEmpty())
            end();
        else
            askToConfirm(this, tr("End this terminal?"), loss, tr("End it"), end);
    };
    if (pane->number() == 0) {
        ask(pane->wouldEndProgram() ? tr("A program seems to be running in it, and will be ended.") : QString());
        return;
    }
    const auto look = [session = live().open(key()), number = pane->number()](const Call &call) -> Result<std::string> {
        const SessionTerminals terminals = SP_TRY(session)->terminals();
        return terminals.lossByEnding(SP_TRY(terminals.choose(number)), call.within(10s));
    };
    m_ending.start(key().host, look, [ask](const Result<std::string> &loss) { ask(shown(loss.value_or(""))); });
}

/// Ends the pane's terminal if it is a kept one, and closes the pane.
void TerminalTab::endKept(ShellPane *pane)
{
    if (pane->number() == 0) {
        closeShell(pane);
        return;
    }
    const auto end = [session = live().open(key()), number = pane->number()](const Call &call) -> Result<void> {
        return SP_TRY(session)->terminals().end(number, call);
    };
    m_ending.start(key().host, end, [this, chosen = QPointer(pane)](const Result<void> &ended) {
        if (!ended && !failedWith(ended, ErrorKind::NotFound))
            m_report->showDismissible(shown(ended.error()), Tone::Bad);
        else if (chosen)
            closeShell(chosen);
    });
}

void TerminalTab::askForShell()
{
    const SessionRow *row = live().row(key());
    auto *dialog = new ShellDialog(row && row->info.traits->commands.choosesUser, this);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { addShell(dialog->choice()); });
    dialog->open();
}

void TerminalTab::closeShell(ShellPane *pane)
{
    if (pane == m_placeholder)
        return;
    if (m_panes->count() == 1)
        addShell({}, false);
    const int place = m_panes->indexOf(pane);
    m_panes->removeWidget(pane);
    m_tabBar->removeTab(place);
    showShell(m_tabBar->currentIndex());
    delete pane;
}

void TerminalTab::showShell(int place)
{
    m_panes->setCurrentIndex(place);
    // The room that is kept for the scroll buttons would leave a gap beside a single tab.
    m_tabBar->setUsesScrollButtons(m_tabBar->count() > 1);
    m_search->follow(paneAt(place)->view());
    setFocusProxy(paneAt(place));
    if (isVisible())
        setFocus();
}

void TerminalTab::showMenu()
{
    QMenu *menu = makeMenu(this);
    menu->addAction(tr("&Another shell or user…"), this, &TerminalTab::askForShell)->setEnabled(m_add->isEnabled());
    if (const SessionRow *row = live().row(key()); row && row->info.abilities.has(Ability::Background))
        menu->addAction(tr("&Background commands…"), this, [this] { (new JobsDialog(live(), key(), this))->open(); });
    menu->addAction(tr("&End this terminal…"), this, [this] { askToEnd(paneAt(m_tabBar->currentIndex())); });
    menu->addAction(tr("&Save as text…\tCtrl+Shift+S"), this, &TerminalTab::askWhereToSaveText);
    menu->addSeparator();
    menu->addAction(tr("&Larger text\tCtrl++"), this, [this] { zoom(1); });
    menu->addAction(tr("S&maller text\tCtrl+-"), this, [this] { zoom(-1); });
    menu->addAction(tr("&Usual text size"), this,
                    [this] { zoom(TerminalSettings().fontPixels - m_settings.fontPixels); });
    menu->addSeparator();
    for (const int lines : {1000, terminal::Scrollback::defaultLimit, terminal::Scrollback::highestLimit}) {
        QAction *limit = menu->addAction(tr("Keep %1 lines").arg(QLocale(QLocale::English).toString(lines)), this,
                                         [this, lines] { change(&TerminalSettings::scrollbackLines, lines); });
        limit->setCheckable(true);
        limit->setChecked(lines == m_settings.scrollbackLines);
    }
    popUpBelow(menu, m_more);
}

void TerminalTab::askWhereToSaveText()
{
    const std::string text = paneAt(m_tabBar->currentIndex())->view()->text().toStdString() + "\n";
    askWhereToSave(this, tr("Save the terminal's text"), "terminal.txt", [this, text](const std::string &file) {
        m_saving.start(
            {}, [text, file](const Call &) { return savePrivateFile(file, text); },
            [this, file](const Result<void> &saved) { m_report->showSaved(file, saved); });
    });
}

void TerminalTab::zoom(int steps)
{
    change(&TerminalSettings::fontPixels,
           std::clamp(m_settings.fontPixels + steps, TerminalSettings::smallestFont, TerminalSettings::maxFontSize));
}

void TerminalTab::change(int TerminalSettings::*setting, int value)
{
    m_settings.*setting = value;
    applySettings();
    m_storing.start(
        Workers::inOrder,
        [setting, value, folder = live().fleet().folders().settings](const Call &) {
            return saveTerminalSetting(folder, setting, value);
        },
        [this](const Result<void> &stored) {
            if (!stored)
                m_report->showDismissible(tr("This setting could not be saved. %1").arg(shown(stored.error())),
                                          Tone::Warning);
        });
}

void TerminalTab::applySettings()
{
    for (int place = 0; place < m_panes->count(); ++place) {
        paneAt(place)->view()->setFontPixels(m_settings.fontPixels);
        paneAt(place)->view()->setScrollbackLimit(m_settings.scrollbackLines);
    }
}

ShellPane *TerminalTab::paneAt(int place) const
{
    return static_cast<ShellPane *>(m_panes->widget(place));
}

} // namespace sandpiper

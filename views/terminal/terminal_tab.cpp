#include "views/terminal/terminal_tab.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "views/common/words.h"
#include "views/terminal/jobs_dialog.h"
#include "views/terminal/shell_dialog.h"
#include "views/terminal/terminal_view.h"

#include <QMenu>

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
    addShell({});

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
}

void TerminalTab::addShell(const ShellChoice &choice, bool opensAtOnce)
{
    auto *pane = new ShellPane(live(), key(), choice, opensAtOnce);
    connect(pane, &SessionTab::changeRequested, this, &SessionTab::changeRequested);
    connect(pane->view(), &TerminalView::zoomRequested, this, &TerminalTab::zoom);
    m_panes->addWidget(pane);
    applySettings();

    QString title = choice.program.empty() ? tr("Shell %1").arg(++m_opened) : shown(path::name(choice.program));
    if (!choice.user.empty())
        title = tr("%1 as %2").arg(title, shown(choice.user));
    const int place = m_tabBar->addTab(withoutMnemonic(title.left(40)));
    QToolButton *close = makeIconButton("close", tr("Close this terminal and end its shell"));
    close->setObjectName("closeShell");
    close->setFocusPolicy(Qt::NoFocus);
    connect(close, &QToolButton::clicked, this, [this, pane] { closeShell(pane); });
    m_tabBar->setTabButton(place, QTabBar::RightSide, close);
    m_tabBar->setCurrentIndex(place);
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

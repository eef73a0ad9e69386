#include "views/files/files_tab.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "views/common/fleet/helper_pod_offer.h"
#include "views/files/drag_source.h"
#include "views/files/file_actions.h"
#include "views/files/file_pane.h"
#include "views/files/path_bar.h"
#include "views/files/search_panel.h"

#include <QMenu>
#include <QSplitter>
#include <QToolButton>

namespace sandpiper {

FilesTab::FilesTab(LiveFleet &live, SessionKey key, ReviewState &review)
    : SessionTab(live, key)
    , m_review(review)
    , m_access(new FileAccess(live, std::move(key), this))
    , m_up(makeIconButton("up", tr("Parent folder (Alt+Up)")))
    , m_path(new PathBar)
    , m_searching(makeIconButton("search", tr("Search the workspace (Ctrl+Shift+F)")))
    , m_download(makeButton("download", tr("Download…")))
    , m_upload(makeButton("upload", tr("Upload…")))
    , m_source(new Banner("filesSource"))
    , m_report(new Banner("filesReport"))
    , m_incomplete(new Banner("filesIncomplete"))
    , m_listing(new Banner("filesListing"))
    , m_tree(new FileTree(*m_access, [this](const std::string &file) { return markOf(file); }))
    , m_pane(new StatePane("filesPane", m_tree))
    , m_search(new SearchPanel(*m_access))
    , m_lists(new QStackedWidget)
    , m_file(new FilePane(*m_access))
    , m_transfers(new TransferQueue(live.workers()))
    , m_actions(new FileActions(*m_access, m_tree, m_transfers, m_report, this))
    , m_examining(live.workers())
    , m_measuring(live.workers())
    , m_helperPod(new HelperPodOffer(*m_access, m_report, this))
{
    m_searching->setCheckable(true);
    m_lists->addWidget(m_pane);
    m_lists->addWidget(m_search);
    QToolButton *again = makeIconButton("refresh", tr("Refresh (F5)"));
    QToolButton *sizes = makeIconButton("usage", tr("Measure the sizes of the folders"));
    sizes->setObjectName("folderSizes");
    connect(sizes, &QToolButton::clicked, this, &FilesTab::measureFolders);
    QToolButton *more = makeIconButton("more", tr("New, rename, delete and more"));
    setLayout(makeColumn(
        {m_source, makeToolbar({m_up, again, Grow{m_path}, m_searching, sizes, m_download, m_upload, more}), makeRule(),
         m_report, m_incomplete, m_listing, Grow{makeHalves(m_lists, m_file, 49)}, m_transfers}));
    setFocusProxy(m_pane);
    connectTree();
    addShortcuts();

    connect(again, &QToolButton::clicked, this, [this] { refresh(); });
    connect(more, &QToolButton::clicked, this,
            [this, more] { showMenu(more->mapToGlobal(more->rect().bottomLeft())); });
    connect(m_helperPod, &HelperPodOffer::finished, this, &FilesTab::sessionChanged);
    connect(m_up, &QToolButton::clicked, this, &FilesTab::goUp);
    connect(m_searching, &QToolButton::clicked, this, &FilesTab::setSearching);
    connect(m_download, &QPushButton::clicked, m_actions, &FileActions::askWhereToDownload);
    connect(m_upload, &QPushButton::clicked, this, [this] { m_actions->askWhatToUpload(QFileDialog::ExistingFiles); });
    connect(m_path, &PathBar::folderChosen, this, [this](const std::string &folder) { browse(folder); });
    connect(m_path, &PathBar::pathTyped, this, [this](const std::string &file) { reveal(file); });
    connect(m_path, &PathBar::typingEnded, m_pane, qOverload<>(&QWidget::setFocus));
    connect(m_search, &SearchPanel::matchChosen, this, [this](const std::string &file, std::uint64_t line) {
        m_file->showFile(file, line, m_search->encoding());
    });
    connect(m_search, &SearchPanel::matchOpened, this, &FilesTab::reveal);
    connect(m_file, &FilePane::draftWanted, this, [this](const std::string &file) {
        landOn(file, 0);
        m_file->edit(file);
    });
    connect(m_file, &FilePane::editorClosing, this, [this] { m_tree->setFocus(); });
    connect(m_file, &FilePane::saved, this, [this] { refresh(); });
    connect(m_transfers, &TransferQueue::uploaded, this, [this] { refresh(); });
    connect(m_actions, &FileActions::filesChanged, this, [this](const std::string &landOn) {
        if (!m_file->hasDraftOf(m_file->file()))
            m_file->showFile({});
        m_tree->clearSelection();
        refresh(landOn);
    });
    connect(m_actions, &FileActions::renamed, m_file, &FilePane::followRename);
    connect(m_actions, &FileActions::fileMade, this, [this](const std::string &file) { m_file->edit(file); });
    connect(m_access, &FileAccess::wakeRequested, this, [this] { Q_EMIT changeRequested(Ability::Start); });
}

void FilesTab::connectTree()
{
    auto *dragging = new DragSource(*m_access, m_report, m_tree);
    connect(m_tree, &FileTree::dragStarted, this, [this, dragging] { dragging->drag(m_tree->chosen()); });
    connect(m_tree, &FileTree::listed, this, &FilesTab::showListed);
    connect(m_tree, &FileTree::chosenChanged, this, &FilesTab::showChosen);
    connect(m_tree, &QTreeView::clicked, this, [this] {
        m_chosenFile = m_file->file();
        showChosen();
    });
    connect(m_tree, &QTreeView::activated, this, &FilesTab::enter);
    connect(m_tree, &QWidget::customContextMenuRequested, this,
            [this](const QPoint &place) { showMenu(m_tree->viewport()->mapToGlobal(place)); });
    connect(m_tree, &FileTree::listingProgressed, this, &FilesTab::showListingProgress);
    connect(&m_review, &ReviewState::changed, m_tree->viewport(), qOverload<>(&QWidget::update));
    connect(m_file, &FilePane::draftsChanged, m_tree->viewport(), qOverload<>(&QWidget::update));
}

void FilesTab::addShortcuts()
{
    addShortcut(this, QKeySequence::Refresh, [this] { refresh(); });
    addShortcut(this, Qt::ALT | Qt::Key_Up, [this] { goUp(); });
    addShortcut(m_pane, Qt::Key_Backspace, [this] { goUp(); });
    addShortcut(this, Qt::CTRL | Qt::Key_L, [this] { m_path->startTyping(); });
    addShortcut(this, Qt::CTRL | Qt::Key_H, [this] { toggleHidden(); });
    addShortcut(this, QKeySequence::Find, [this] { m_file->find(); });
    addShortcut(this, Qt::CTRL | Qt::SHIFT | Qt::Key_F, [this] { setSearching(true); });
    addShortcut(m_search, Qt::Key_Escape, [this] { setSearching(false); });
}

QStringList FilesTab::losses() const
{
    QStringList sentences;
    for (const std::string &file : m_file->drafts())
        sentences
            << tr("Your edits to %1 are not saved. They will be offered again when you next open this session's files.")
                   .arg(shown(file));
    if (m_transfers->isBusy())
        sentences << tr("A file transfer is still running, and would be cancelled.");
    return sentences;
}

/// Coming back from the terminal should show what was made there.
void FilesTab::showEvent(QShowEvent *event)
{
    SessionTab::showEvent(event);
    const SessionRow *row = live().row(key());
    const bool mayHaveChanged =
        row && !row->staleSince && (row->info.isAbleTo(Ability::LiveFiles) || !row->info.isolated);
    if (mayHaveChanged && !m_tree->isListing() && m_access->view() == FileView::Passive)
        refresh();
}

void FilesTab::sessionChanged()
{
    m_access->noteSessionChanged();
    setAvailable(m_upload, m_access->whyNever(FileAccess::Need::Writing));
    setAvailable(m_download, m_actions->whyNoDownload());
    const auto session = m_access->toRead();
    if (!session) {
        // What was listed stays, as long as it is not passed off as current.
        m_tree->cancelListing();
        m_listing->showMessage({});
        m_source->showMessage(m_hasListing ? tr("Showing the folder's last known contents.") : QString(),
                              Tone::Warning);
        if (m_hasListing)
            showEmptiness();
        else
            m_pane->showError(session.error());
        return;
    }

    showSource();
    // Live files are read only when asked.
    if (m_tree->files().root().empty()) {
        browse((*session)->info().workDir);
        m_areMarksDue = true;
    } else if (m_access->view() == FileView::Passive) {
        refresh();
    }
}

void FilesTab::showSource()
{
    const SessionRow *row = live().row(key());
    if (!row)
        return;
    const SessionInfo &info = row->info;
    const bool isRunning = info.isAbleTo(Ability::LiveFiles);
    const bool isStored = info.abilities.has(Ability::StoredFiles);
    m_upload->setText(info.traits->useResetsIdleTimer && isRunning ? tr("Upload (resets the idle timer)…")
                                                                   : tr("Upload…"));
    if (!info.isolated)
        m_source->showMessage(isRunning ? tr("These are the machine's own files. They are not isolated.")
                                        : tr("This is an ordinary folder. It is not isolated."),
                              Tone::Warning);
    else if (m_access->view() == FileView::Live)
        m_source->showMessage(
            tr("Reading the live files. Each read resets the session's idle timer."), Tone::Warning,
            {isStored ? tr("Back to the stored workspace") : QString(), [this] { chooseView(FileView::Passive); }});
    else if (info.traits->useResetsIdleTimer && isRunning && isStored)
        m_source->showMessage(tr("Reading the stored workspace, which does not reset the idle timer; changing a file "
                                 "does. It shows no modes or links."),
                              Tone::Asleep,
                              {tr("Read live files (resets the timer)"), [this] { chooseView(FileView::Live); }});
    else if (info.isAbleTo(Ability::MountVolume))
        m_source->showMessage(HelperPodOffer::describeReading(info), Tone::Asleep);
    else if (!info.traits->useResetsIdleTimer && !isRunning && isStored)
        m_source->showMessage(tr("Reading the stored files. Looking here does not start the session."), Tone::Asleep);
    else
        m_source->showMessage({});
}

void FilesTab::chooseView(FileView view)
{
    m_access->setView(view);
    showSource();
    refresh();
}

void FilesTab::browse(const std::string &folder, const std::string &landOn)
{
    if (folder != m_tree->files().root()) {
        m_hasListing = false;
        m_file->showFile({});
    }
    m_path->setFolder(folder);
    setUsable(m_up, folder != "/");
    m_incomplete->showMessage({});
    m_listing->showMessage({});
    if (!landOn.empty() || !m_hasListing)
        setSearching(false);

    const auto cancel = [this] {
        m_tree->cancelListing();
        m_pane->showMessage(tr("Listing cancelled"), {}, {tr("Try again"), [this] { refresh(); }});
    };
    if (!m_hasListing || m_tree->isHidden())
        m_pane->showLoading(tr("Listing %1…").arg(shown(folder)), {tr("Cancel"), cancel});
    m_tree->browse(folder, landOn);
}

void FilesTab::refresh(const std::string &landOn)
{
    // What was last seen stays while there is nothing newer to be had.
    if (m_tree->files().root().empty() || (m_hasListing && !m_access->toRead()))
        return;
    browse(m_tree->files().root(), landOn);
    m_file->showFile(m_file->file());
    m_areMarksDue = true;
}

void FilesTab::showListingProgress(std::uint64_t bytes)
{
    const QString progress =
        tr("The host must send a folder's entire contents to list it: %1 so far.").arg(shown(formatSize(bytes)));
    if (m_tree->model()->rowCount() == 0) {
        m_pane->showProgress(progress + ' ' + tr("You can also type a file's path above."));
        return;
    }
    m_pane->showContents();
    m_listing->showMessage(tr("Still listing.") + ' ' + progress, Tone::Plain,
                           {tr("Stop"), [this] {
                                m_tree->cancelListing();
                                m_listing->showMessage({});
                                m_incomplete->showMessage(tr("The listing was stopped, so it may be incomplete."),
                                                          Tone::Warning, {tr("List again"), [this] { refresh(); }});
                            }});
}

void FilesTab::showListed(const std::string &folder, const Result<bool> &wasCut)
{
    m_listing->showMessage({});
    const bool isRoot = folder == m_tree->files().root();
    const bool isCutOff = failedWith(wasCut, ErrorKind::Unreachable) || failedWith(wasCut, ErrorKind::TimedOut);
    if (!wasCut && isRoot && !(isCutOff && m_hasListing))
        showFailure(wasCut.error());
    else if (!wasCut && !failedWith(wasCut, ErrorKind::NotFound))
        m_incomplete->showDismissible(shown(wasCut.error()), Tone::Bad);
    else if (wasCut.value_or(false))
        m_incomplete->showMessage(
            tr("The listing of %1 is incomplete: it stops after %2.")
                .arg(shown(folder),
                     tr("%n item(s)", nullptr, m_tree->model()->rowCount(m_tree->files().indexOf(folder)))),
            Tone::Warning);
    if (wasCut && isRoot) {
        m_hasListing = true;
        showEmptiness();
    }
    // An engine sends one archive of a container at a time, so a comparison that came first would hold up the rows.
    if (isRoot && std::exchange(m_areMarksDue, false))
        m_review.refreshUnasked();
}

void FilesTab::showFailure(const Error &error)
{
    if (error.reason == ErrorReason::NeedsHelperPod)
        return m_helperPod->showIn(m_pane, error);
    if (error.reason == ErrorReason::WouldResetIdleTimer) {
        m_pane->showMessage(shown(error.message), shown(error.remedy),
                            {tr("Read live files (resets the idle timer)"), [this] { chooseView(FileView::Live); }});
        return;
    }
    const SessionRow *row = live().row(key());
    const std::string home = row ? row->info.workDir : m_tree->files().root();
    m_pane->showError(error, {home == m_tree->files().root() ? tr("Try again") : tr("Go to the work directory"),
                              [this, home] { browse(home); }});
}

/// An empty tree stays on show, so that files can be dropped on it.
void FilesTab::showEmptiness()
{
    m_pane->showContents();
    m_tree->setPlaceholder(m_tree->files().hidesAllThereIs()
                               ? tr("There are only hidden files here. Ctrl+H shows them.")
                               : tr("This folder is empty."));
}

void FilesTab::showChosen()
{
    setAvailable(m_download, m_actions->whyNoDownload());
    const QItemSelection selection = m_tree->selectionModel()->selection();
    if (selection.isEmpty())
        m_chosenFile.clear();
    if (selection.isEmpty() || m_lists->currentWidget() == m_search)
        return;
    const std::vector<ChosenFile> chosen =
        selection.front().height() > 1 ? std::vector<ChosenFile>() : m_tree->chosen();
    const std::string file =
        chosen.size() == 1 && chosen.front().entry.type != FileType::Folder ? chosen.front().file : "";
    if (std::exchange(m_chosenFile, file) != file && file != m_file->file())
        m_file->showFile(file);
}

/// This lists every folder below, so it is done only on request.
void FilesTab::measureFolders()
{
    const std::string root = m_tree->files().root();
    const auto measure = [session = m_access->toRead(), root](const Call &call) -> Result<FolderSizes> {
        return sandpiper::measureFolders(*SP_TRY(session), root, call);
    };
    const auto giveUp = [this] {
        m_measuring.cancel();
        m_report->showMessage({});
    };
    m_report->showMessage(tr("Measuring %1…").arg(shown(root)), Tone::Plain, {tr("Stop"), giveUp});
    m_measuring.startLong(key().host, measure, [this, root](const Result<FolderSizes> &sizes) {
        if (!sizes) {
            m_report->showDismissible(shown(sizes.error()), Tone::Bad);
            return;
        }
        m_report->showDismissible(
            (sizes->total.isWhole ? tr("%1 holds %2.") : tr("%1 holds at least %2; some of it could not be listed."))
                .arg(shown(root), sizeText(sizes->total.bytes)),
            Tone::Plain);
        if (root == m_tree->files().root())
            m_tree->files().setFolderSizes(*sizes);
    });
}

void FilesTab::showMenu(const QPoint &onScreen)
{
    QMenu *menu = makeMenu(this);
    m_actions->fillMenu(*menu);
    QAction *hidden = menu->addAction(tr("Show hidden files\tCtrl+H"), this, &FilesTab::toggleHidden);
    hidden->setCheckable(true);
    hidden->setChecked(m_tree->files().showsHidden());
    menu->popup(onScreen);
}

void FilesTab::toggleHidden()
{
    m_tree->files().setShowsHidden(!m_tree->files().showsHidden());
    if (m_hasListing)
        showEmptiness();
}

void FilesTab::setSearching(bool isSearching)
{
    m_searching->setChecked(isSearching);
    QWidget *list = isSearching ? static_cast<QWidget *>(m_search) : m_pane;
    if (m_lists->currentWidget() == list && !isSearching)
        return;
    m_lists->setCurrentWidget(list);
    setFocusProxy(list);
    list->setFocus(Qt::ShortcutFocusReason);
}

void FilesTab::reveal(const std::string &file, std::uint64_t line)
{
    const auto examine = [session = m_access->toRead(), file](const Call &call) -> Result<FileEntry> {
        return SP_TRY(session)->stat(file, call);
    };
    m_examining.start(key().host, examine, [this, file, line](const Result<FileEntry> &entry) {
        setSearching(false);
        if (!entry || entry->type == FileType::Folder)
            browse(file);
        else
            landOn(file, line);
    });
}

void FilesTab::landOn(const std::string &file, std::uint64_t line)
{
    m_tree->clearSelection();
    if (path::name(file).starts_with('.'))
        m_tree->files().setShowsHidden(true);
    // The file is shown at once, because listing its folder may take long.
    browse(path::parent(file), file);
    m_file->showFile(file, line);
}

void FilesTab::goUp()
{
    if (const std::string folder = m_tree->files().root(); !folder.empty())
        browse(path::parent(folder), folder);
}

void FilesTab::enter(const QModelIndex &index)
{
    const std::string target = m_tree->files().pathAt(index);
    const FileType type = m_tree->files().entryAt(index).type;
    if (type == FileType::Folder) {
        browse(target);
    } else if (type == FileType::Link) {
        const auto examine = [session = m_access->toRead(), target](const Call &call) -> Result<FileEntry> {
            return SP_TRY(session)->stat(target, call);
        };
        m_examining.start(key().host, examine, [this, target](const Result<FileEntry> &followed) {
            if (followed && followed->type == FileType::Folder)
                browse(target);
        });
    }
}

Cell FilesTab::markOf(const std::string &file) const
{
    return m_file->hasDraftOf(file) ? Cell{"✎", tr("Your edits are not saved"), Tone::Warning} : m_review.markOf(file);
}

} // namespace sandpiper

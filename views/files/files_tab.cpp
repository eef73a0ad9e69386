#include "views/files/files_tab.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <QHeaderView>
#include <QSplitter>
#include <QStandardPaths>
#include <QTableView>
#include <QToolButton>

namespace sandpiper {
namespace {

std::vector<ListModel<FileEntry>::Column> fileColumns()
{
    const std::array icons = {Theme::icon("file"), Theme::icon("folder"), Theme::icon("link"), Theme::icon("special")};
    const auto nameCell = [icons](const FileEntry &entry) {
        const QString text = shown(entry.name) + (entry.target.empty() ? QString() : " → " + shown(entry.target));
        const QString mode =
            entry.permissions ? FilesTab::tr("\nMode %1").arg(*entry.permissions, 4, 8, QChar('0')) : QString();
        return Cell{.text = text, .toolTip = text + mode, .icon = icons.at(static_cast<size_t>(entry.type))};
    };
    const auto sizeCell = [](const FileEntry &entry) {
        return entry.size ? Cell{shown(formatSize(*entry.size)), exactSize(*entry.size), Tone::Muted} : Cell();
    };
    const auto timeCell = [](const FileEntry &entry) {
        return entry.modified ? Cell{shortTime(*entry.modified), shown(formatLocal(*entry.modified)), Tone::Muted}
                              : Cell();
    };
    return {{FilesTab::tr("Name"), nameCell},
            {FilesTab::tr("Size"), sizeCell, Qt::AlignRight},
            {FilesTab::tr("Modified"), timeCell}};
}

void sortFoldersFirst(std::vector<FileEntry> &entries)
{
    std::ranges::sort(entries, [](const FileEntry &one, const FileEntry &other) {
        if ((one.type == FileType::Folder) != (other.type == FileType::Folder))
            return one.type == FileType::Folder;
        const int order = qstricmp(one.name.c_str(), other.name.c_str());
        return order != 0 ? order < 0 : one.name < other.name;
    });
}

} // namespace

FilesTab::FilesTab(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_up(makeIconButton("up", tr("Parent folder")))
    , m_path(makeField("path", tr("Folder")))
    , m_download(makeButton("download", tr("Download…")))
    , m_upload(makeButton("upload", tr("Upload…")))
    , m_source(new Banner("filesSource"))
    , m_incomplete(new Banner("filesIncomplete"))
    , m_model(new ListModel<FileEntry>(fileColumns(), &FileEntry::name, this))
    , m_table(makeTable("files", tr("Files")))
    , m_pane(new StatePane("filesPane", m_table))
    , m_preview(new FilePreview(live.workers()))
    , m_transfers(new TransferBar(live.workers()))
    , m_listing(live.workers())
{
    m_table->setModel(m_model);
    m_table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_table->setColumnWidth(1, 86);
    m_table->setColumnWidth(2, 116);
    auto *halves = new QSplitter;
    halves->setHandleWidth(1);
    halves->setChildrenCollapsible(false);
    halves->addWidget(m_pane);
    halves->addWidget(m_preview);
    halves->setSizes({4400, 5600});

    QToolButton *again = makeIconButton("refresh", tr("Refresh"));
    setLayout(makeColumn({m_source, makeToolbar({m_up, again, Grow{m_path}, m_download, m_upload}), makeRule(),
                          m_incomplete, Grow{halves}, m_transfers}));
    setFocusProxy(m_pane);

    const auto reload = [this] { browse(m_folder); };
    connect(again, &QToolButton::clicked, this, reload);
    connect(m_transfers, &TransferBar::uploaded, this, reload);
    addShortcut(this, QKeySequence::Refresh, reload);
    addShortcut(this, Qt::ALT | Qt::Key_Up, [this] { goUp(); });
    addShortcut(m_pane, Qt::Key_Backspace, [this] { goUp(); });
    addShortcut(this, Qt::CTRL | Qt::Key_L, [this] { m_path->setFocus(Qt::ShortcutFocusReason); });
    connect(m_up, &QToolButton::clicked, this, &FilesTab::goUp);
    connect(m_path, &QLineEdit::returnPressed, this, &FilesTab::goToTypedPath);
    connect(m_download, &QPushButton::clicked, this, &FilesTab::askWhereToSave);
    connect(m_upload, &QPushButton::clicked, this, &FilesTab::askWhatToUpload);
    connect(m_table, &QTableView::activated, this,
            [this](const QModelIndex &index) { enter(m_model->rows().at(index.row())); });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &FilesTab::showSelection);
    m_listing.onProgress([this](std::uint64_t bytes) {
        m_pane->showProgress(
            tr("Its host sends everything under a folder to list it: %1 so far. A file's path can also "
               "be typed above.")
                .arg(shown(formatSize(bytes))));
    });
}

/// Coming back from the terminal should show what was made there.
void FilesTab::showEvent(QShowEvent *event)
{
    SessionTab::showEvent(event);
    const SessionRow *row = live().row(key());
    const bool mayHaveChanged = row && !row->staleSince && (row->info.can(Ability::LiveFiles) || !row->info.isolated);
    if (mayHaveChanged && !m_listing.isRunning() && m_view == FileView::Undisturbing)
        browse(m_folder);
}

void FilesTab::sessionChanged()
{
    const auto session = openSession();
    const Result<void> writable = session.and_then([](const auto &open) { return open->allowsWritingFiles(); });
    setAvailable(m_upload, writable ? QString() : shown(writable.error()));
    if (!session) {
        // What was listed stays, as long as it is not passed off as current.
        m_listing.cancel();
        m_source->say(m_listedFolder.empty() ? QString() : tr("This is how the folder last looked."), Tone::Warning);
        if (m_listedFolder.empty())
            m_pane->showError(session.error());
        else
            m_pane->showContents();
        showSelection();
        return;
    }

    const SessionInfo &info = (*session)->info();
    // The choice of live files does not outlast the run that it was made for, and they are read only when asked.
    if (!info.can(Ability::LiveFiles))
        m_view = FileView::Undisturbing;
    showSource();
    if (m_view == FileView::Undisturbing)
        browse(m_folder.empty() ? info.workDir : m_folder);
}

Result<std::shared_ptr<SessionHandle>> FilesTab::openSession() const
{
    return live().open(key(), m_view);
}

void FilesTab::showSource()
{
    const SessionRow *row = live().row(key());
    if (!row)
        return;
    const SessionInfo &info = row->info;
    const bool isRunning = info.can(Ability::LiveFiles).has_value();
    const bool isStored = info.abilities.has(Ability::StoredFiles);
    m_upload->setText(info.lease && isRunning ? tr("Upload (resets the idle clock)…") : tr("Upload…"));
    if (!info.isolated)
        m_source->say(isRunning ? tr("These are the machine's own files. They are not isolated.")
                                : tr("This is an ordinary folder. It is not isolated."),
                      Tone::Warning);
    else if (m_view == FileView::Live)
        m_source->say(tr("Reading the live files. Each look resets the session's idle clock."), Tone::Warning,
                      {isStored ? tr("Back to the stored workspace") : QString(),
                       [this] { chooseView(FileView::Undisturbing); }});
    else if (info.lease && isRunning && isStored)
        m_source->say(
            tr("Reading the stored workspace, which does not reset the idle clock. It shows no modes or links."),
            Tone::Asleep, {tr("Read live files (resets it)"), [this] { chooseView(FileView::Live); }});
    else if (!info.lease && !isRunning)
        m_source->say(tr("Reading the stored files. Looking here does not start the session."), Tone::Asleep);
    else
        m_source->say({});
}

void FilesTab::chooseView(FileView view)
{
    m_view = view;
    m_preview->clear();
    showSource();
    browse(m_folder);
}

void FilesTab::browse(const std::string &folder, const std::string &landOn)
{
    const auto session = openSession();
    m_folder = folder;
    m_path->setText(shown(folder));
    m_up->setEnabled(folder != "/");
    if (folder != m_listedFolder) {
        m_listedFolder.clear();
        m_model->replace({});
        showSelection();
    }

    const auto cancel = [this] {
        m_listing.cancel();
        m_pane->showMessage(tr("Listing cancelled"), {}, {tr("Try again"), [this] { browse(m_folder); }});
    };
    m_pane->showLoading(tr("Listing %1…").arg(shown(folder)), {tr("Cancel"), cancel});
    const auto list = [session, folder](const Call &call) -> Result<Listing> {
        Listing listing = SP_TRY(SP_TRY(session)->list(folder, call));
        sortFoldersFirst(listing.entries);
        return listing;
    };
    m_listing.start(key().host, list,
                    [this, landOn](Result<Listing> listing) { showListing(std::move(listing), landOn); });
}

void FilesTab::showListing(Result<Listing> listing, const std::string &landOn)
{
    m_incomplete->say(
        listing && listing->truncated
            ? tr("This listing is incomplete: it stops after %1.").arg(shown(counted(listing->entries.size(), "item")))
            : QString(),
        Tone::Warning);
    if (!listing) {
        const SessionRow *row = live().row(key());
        const std::string home = row ? row->info.workDir : m_folder;
        const bool liveWouldDo = failedWith(listing, ErrorKind::Unsupported) && m_view == FileView::Undisturbing && row
                                 && row->info.lease && row->info.can(Ability::LiveFiles);
        if (liveWouldDo) {
            m_pane->showMessage(
                shown(listing.error().message), shown(listing.error().remedy),
                {tr("Read live files (resets the idle clock)"), [this] { chooseView(FileView::Live); }});
            return;
        }
        m_pane->showError(listing.error(), {home == m_folder ? tr("Try again") : tr("Go to the work directory"),
                                            [this, home] { browse(home); }});
        return;
    }

    m_listedFolder = m_folder;
    m_model->update(std::move(listing->entries));
    if (m_model->rowCount() > 0)
        m_pane->showContents();
    else
        m_pane->showMessage(tr("This folder is empty"));
    if (const auto landing = std::ranges::find(m_model->rows(), landOn, &FileEntry::name);
        landing != m_model->rows().end())
        m_table->selectRow(static_cast<int>(landing - m_model->rows().begin()));
    showSelection();
}

void FilesTab::goToTypedPath()
{
    // The field shows some bytes as escapes, so unless it was edited it stands for the folder itself.
    const std::string typed =
        m_path->text() == shown(m_folder) ? m_folder : path::resolve(m_folder, m_path->text().toStdString());
    const auto session = openSession();
    const auto examine = [session, typed](const Call &call) -> Result<FileEntry> {
        return SP_TRY(session)->stat(typed, call);
    };
    m_listing.start(key().host, examine, [this, session, typed](const Result<FileEntry> &entry) {
        if (!entry || entry->type == FileType::Folder) {
            browse(typed);
            return;
        }
        // Shown at once, because listing its folder may take long.
        browse(path::parent(typed), path::name(typed));
        m_preview->showFile(*session, typed);
    });
    m_pane->setFocus();
}

void FilesTab::goUp()
{
    browse(path::parent(m_folder), path::name(m_folder));
}

void FilesTab::enter(const FileEntry &entry)
{
    const std::string target = path::join(m_folder, entry.name);
    if (entry.type == FileType::Folder) {
        browse(target);
    } else if (entry.type == FileType::Link) {
        const auto examine = [session = openSession(), target](const Call &call) -> Result<FileEntry> {
            return SP_TRY(session)->stat(target, call);
        };
        m_listing.start(key().host, examine, [this, target](const Result<FileEntry> &followed) {
            if (followed && followed->type == FileType::Folder)
                browse(target);
        });
    }
}

std::vector<FileEntry> FilesTab::selectedFiles() const
{
    std::vector<FileEntry> files;
    for (const QModelIndex &index : m_table->selectionModel()->selectedRows()) {
        if (const FileEntry &entry = m_model->rows().at(index.row()); entry.type != FileType::Folder)
            files.push_back(entry);
    }
    return files;
}

void FilesTab::showSelection()
{
    const std::vector<FileEntry> files = selectedFiles();
    const auto session = openSession();
    setAvailable(m_download,
                 session ? (files.empty() ? tr("Select a file first.") : QString()) : shown(session.error()));
    if (!session)
        return;

    if (files.size() == 1)
        m_preview->showFile(*session, path::join(m_folder, files.front().name));
    else
        m_preview->clear();
}

void FilesTab::askWhereToSave()
{
    const std::vector<FileEntry> files = selectedFiles();
    const auto session = openSession();
    if (files.empty() || !session)
        return;

    const bool single = files.size() == 1;
    QFileDialog *dialog = makeFileDialog(this, tr("Download"), single ? QFileDialog::AnyFile : QFileDialog::Directory);
    dialog->setDirectory(QStandardPaths::writableLocation(QStandardPaths::DownloadLocation));
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    if (single) {
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        dialog->selectFile(shown(files.front().name));
    }
    connect(dialog, &QFileDialog::fileSelected, this, [=, this, folder = m_folder](const QString &chosen) {
        const std::string place = QFile::encodeName(chosen).toStdString();
        for (const FileEntry &file : files)
            m_transfers->enqueue({TransferBar::Transfer::Download, *session, path::join(folder, file.name),
                                  single ? place : path::join(place, file.name)});
    });
    dialog->open();
}

void FilesTab::askWhatToUpload()
{
    QFileDialog *dialog = makeFileDialog(this, tr("Upload to %1").arg(shown(m_folder)), QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this, folder = m_folder](const QStringList &chosen) {
        const auto session = live().open(key(), FileView::Live);
        if (!session) {
            m_transfers->sayUntilDismissed(shown(session.error()), Tone::Bad);
            return;
        }
        for (const QString &name : chosen) {
            const std::string source = QFile::encodeName(name).toStdString();
            m_transfers->enqueue(
                {TransferBar::Transfer::Upload, *session, path::join(folder, path::name(source)), source});
        }
    });
    dialog->open();
}

} // namespace sandpiper

#include "views/files/file_actions.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/history/comparison.h"
#include "views/common/widgets/name_dialog.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QStandardPaths>

namespace sandpiper {
namespace {

Result<void> makeEmptyFile(SessionHandle &session, const std::string &file, const Call &call)
{
    const Result<FileEntry> existing = session.stat(file, call);
    if (!failedWith(existing, ErrorKind::NotFound))
        return existing ? alreadyExists(file) : Failure(existing.error());
    return session.write(file, Content::of({}), call);
}

} // namespace

FileActions::FileActions(FileAccess &access, FileTree *tree, TransferQueue *transfers, Banner *report, QWidget *tab)
    : QObject(tab)
    , m_access(access)
    , m_tree(tree)
    , m_transfers(transfers)
    , m_report(report)
    , m_tab(tab)
    , m_editor(new EditorOpener(access.live(), access.key(), report, tab))
{
    addShortcut(tree, Qt::Key_F2, [this] { askToRename(); });
    addShortcut(tree, QKeySequence::Delete, [this] { askToDelete(); });
    connect(tree, &FileTree::filesDropped, this, &FileActions::upload);
}

void FileActions::fillMenu(QMenu &menu)
{
    const auto add = [&](const QString &text, const QString &whyNot, const std::function<void()> &action) {
        QAction *item = menu.addAction(text, this, action);
        item->setEnabled(whyNot.isEmpty());
        item->setToolTip(whyNot.isEmpty() ? text.section('\t', 0, 0) : plainToolTip(whyNot));
    };
    const std::vector<ChosenFile> chosen = m_tree->chosen();
    const QString noWriting = m_access.whyNever(FileAccess::Need::Writing);
    const QString noEditing = m_access.whyNever(FileAccess::Need::Editing);
    const QString notOne = chosen.size() == 1 ? QString() : tr("Select one file or folder first.");

    menu.setToolTipsVisible(true);
    add(tr("New file…"), noEditing, [this] { askForNew(FileType::File); });
    add(tr("New folder…"), noEditing, [this] { askForNew(FileType::Folder); });
    add(tr("Rename…\tF2"), noEditing.isEmpty() ? notOne : noEditing, [this] { askToRename(); });
    add(tr("Delete…\tDelete"), noEditing.isEmpty() ? whyNoDownload() : noEditing, [this] { askToDelete(); });
    menu.addSeparator();
    add(tr("Download…"), whyNoDownload(), [this] { askWhereToDownload(); });
    add(tr("Upload files…"), noWriting, [this] { askWhatToUpload(QFileDialog::ExistingFiles); });
    add(tr("Upload a folder…"), noWriting, [this] { askWhatToUpload(QFileDialog::Directory); });
    menu.addSeparator();
    const std::string file = chosen.size() == 1 ? chosen.front().file : m_tree->files().root();
    add(tr("Open in your editor"), m_editor->whyNot(), [this, file] { m_editor->open(file); });
    add(tr("Copy path"), {}, [file] { QApplication::clipboard()->setText(shown(file)); });
}

QString FileActions::whyNoDownload() const
{
    if (const auto session = m_access.toRead(); !session)
        return shown(session.error());
    return m_tree->selectionModel()->hasSelection() ? QString() : tr("Select files or folders first.");
}

std::vector<ChosenFile> FileActions::outermostChosen() const
{
    std::vector<ChosenFile> chosen = m_tree->chosen();
    std::set<std::string> paths;
    for (const ChosenFile &one : chosen)
        paths.insert(one.file);
    std::erase_if(chosen, [&paths](const ChosenFile &one) { return isAmong(path::above(one.file), paths); });
    return chosen;
}

void FileActions::askForNew(FileType type)
{
    const std::shared_ptr<SessionHandle> session = m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session)
        return;
    const bool isFolder = type == FileType::Folder;
    const auto make = [session, isFolder](const std::string &file, const Call &call) {
        return isFolder ? session->edit({FileEdit::MakeFolder, file}, call) : makeEmptyFile(*session, file, call);
    };
    auto *dialog = new NameDialog(
        m_access.live().workers(),
        {isFolder ? tr("New folder") : tr("New file"), tr("Make"), m_tree->currentFolder(), {}, make}, m_tab);
    connect(dialog, &NameDialog::named, this, &FileActions::filesChanged);
    if (!isFolder)
        connect(dialog, &NameDialog::named, this, &FileActions::fileMade);
    dialog->open();
}

void FileActions::askToRename()
{
    const std::vector<ChosenFile> chosen = m_tree->chosen();
    const auto session = chosen.size() == 1 ? m_access.toChange(FileAccess::Need::Editing, m_report) : nullptr;
    if (!session)
        return;
    const std::string former = chosen.front().file;
    const auto rename = [session, former](const std::string &file, const Call &call) {
        return session->edit({FileEdit::Rename, former, file}, call);
    };
    auto *dialog =
        new NameDialog(m_access.live().workers(),
                       {tr("Rename"), tr("Rename"), path::parent(former), path::name(former), rename}, m_tab);
    connect(dialog, &NameDialog::named, this,
            [this, former](const std::string &file) { Q_EMIT renamed(former, file); });
    connect(dialog, &NameDialog::named, this, &FileActions::filesChanged);
    dialog->open();
}

void FileActions::askToDelete()
{
    const std::vector<ChosenFile> chosen = outermostChosen();
    const auto session = chosen.empty() ? nullptr : m_access.toChange(FileAccess::Need::Editing, m_report);
    if (!session)
        return;
    QStringList names;
    for (const ChosenFile &one : chosen)
        names << (one.entry.type == FileType::Folder ? tr("%1 and everything in it") : "%1").arg(shown(one.file));
    askToConfirm(m_tab, tr("Delete %n item(s)?", nullptr, chosen.size()),
                 tr("%1\n\nThis can be undone only from a checkpoint.").arg(firstFew(names)), tr("Delete"),
                 [this, session, chosen] { remove(session, chosen); });
}

void FileActions::remove(const std::shared_ptr<SessionHandle> &session, const std::vector<ChosenFile> &files)
{
    const auto removeAll = [session, files](const Call &call) -> Result<void> {
        for (const ChosenFile &one : files) {
            const bool isFolder = one.entry.type == FileType::Folder;
            SP_TRY(session->edit({isFolder ? FileEdit::RemoveTree : FileEdit::Remove, one.file}, call));
        }
        return {};
    };
    m_report->showMessage(tr("Deleting…"));
    m_deletions.remove_if([](const Job &job) { return !job.isRunning(); });
    m_deletions.emplace_back(m_access.live().workers())
        .startLong(m_access.key().host, removeAll, [this](const Result<void> &outcome) {
            m_report->showDismissible(problemIn(outcome), Tone::Bad);
            Q_EMIT filesChanged({});
        });
}

void FileActions::askWhereToDownload()
{
    const std::vector<ChosenFile> chosen = outermostChosen();
    const auto session = m_access.toRead();
    if (chosen.empty() || !session)
        return;
    if (const ChosenFile &one = chosen.front(); chosen.size() == 1 && one.entry.type == FileType::File) {
        askWhereToSave(m_tab, tr("Download"), shown(one.entry.name), [this, session, one](const std::string &file) {
            m_transfers->enqueue({{*session, {false, one.file, file, {Overwrite::Yes}}, one.entry.size}});
        });
        return;
    }

    QFileDialog *dialog = makeFileDialog(m_tab, tr("Download into"), QFileDialog::Directory);
    dialog->setDirectory(QStandardPaths::writableLocation(QStandardPaths::DownloadLocation));
    connect(dialog, &QFileDialog::fileSelected, this, [this, session, chosen](const QString &folder) {
        std::vector<TransferQueue::Item> items;
        for (const ChosenFile &one : chosen) {
            const std::string destination = path::join(QFile::encodeName(folder).toStdString(), one.entry.name);
            items.push_back({*session, {false, one.file, destination}, one.entry.size});
        }
        m_transfers->enqueue(items);
    });
    dialog->open();
}

void FileActions::askWhatToUpload(QFileDialog::FileMode mode)
{
    if (!m_access.toChange(FileAccess::Need::Writing, m_report))
        return;
    const std::string folder = m_tree->currentFolder();
    QFileDialog *dialog = makeFileDialog(m_tab, tr("Upload to %1").arg(shown(folder)), mode);
    connect(dialog, &QFileDialog::filesSelected, this,
            [this, folder](const QStringList &files) { upload(files, folder); });
    dialog->open();
}

void FileActions::upload(const QStringList &files, const std::string &folder)
{
    const std::shared_ptr<SessionHandle> session = m_access.toChange(FileAccess::Need::Writing, m_report);
    std::vector<TransferQueue::Item> items;
    for (const QString &name : session ? files : QStringList()) {
        const std::string source = QFile::encodeName(QDir::cleanPath(name)).toStdString();
        items.push_back({session, {true, source, path::join(folder, path::name(source))}});
    }
    m_transfers->enqueue(items);
}

} // namespace sandpiper

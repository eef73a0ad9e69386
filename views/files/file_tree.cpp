#include "views/files/file_tree.h"

#include "core/base/path.h"

#include <QDragEnterEvent>
#include <QHeaderView>
#include <QMimeData>
#include <QPainter>

#include <algorithm>

namespace sandpiper {
namespace {

/// The entries that a slow listing has found so far.
struct Arrivals
{
    /// They are sorted on the GUI thread, so the rest wait for the end.
    static constexpr size_t maxShown = 5000;

    std::mutex mutex;
    std::vector<FileEntry> entries;
};

/// Returns the dropped local files, unless they are being dragged out of this very window.
QStringList droppedFiles(const QDropEvent &event)
{
    QStringList files;
    for (const QUrl &url : event.source() ? QList<QUrl>() : event.mimeData()->urls()) {
        if (url.isLocalFile())
            files << url.toLocalFile();
    }
    return files;
}

} // namespace

FileTree::FileTree(FileAccess &access, FileTreeModel::Marker marker)
    : m_access(access)
    , m_model(new FileTreeModel(std::move(marker), this))
{
    setObjectName("files");
    setAccessibleName(tr("Files"));
    setModel(m_model);
    setItemDelegate(new ToneKeepingDelegate(this));
    setUniformRowHeights(true);
    setIndentation(16);
    setExpandsOnDoubleClick(false);
    setSelectionMode(ExtendedSelection);
    setContextMenuPolicy(Qt::CustomContextMenu);
    setDragDropMode(DragDrop);
    sortByColumn(FileTreeModel::Name, Qt::AscendingOrder);
    setSortingEnabled(true);

    header()->setStretchLastSection(false);
    header()->setSectionsMovable(false);
    header()->setMinimumSectionSize(20);
    header()->setFixedHeight(43);
    constexpr std::array widths = {0, 26, 72, 104, 54, 86};
    for (int column = 0; column < std::ssize(widths); ++column)
        setColumnWidth(column, widths.at(column));
    header()->setSectionResizeMode(FileTreeModel::Name, QHeaderView::Stretch);
    connect(this, &QTreeView::expanded, this, [this](const QModelIndex &index) { list(m_model->pathAt(index)); });
}

std::vector<ChosenFile> FileTree::chosen() const
{
    std::vector<ChosenFile> files;
    // selectedRows() takes time that grows with the square of their number.
    for (const QItemSelectionRange &range : selectionModel()->selection()) {
        for (int row = range.top(); range.isValid() && range.left() == 0 && row <= range.bottom(); ++row) {
            const QModelIndex index = m_model->index(row, 0, range.parent());
            files.push_back({m_model->pathAt(index), m_model->entryAt(index)});
        }
    }
    return files;
}

std::string FileTree::folderAt(const QModelIndex &index) const
{
    return m_model->pathAt(m_model->entryAt(index).type == FileType::Folder ? index : index.parent());
}

std::string FileTree::currentFolder() const
{
    return folderAt(selectionModel()->isSelected(currentIndex()) ? currentIndex() : QModelIndex());
}

void FileTree::browse(const std::string &folder, const std::string &landOn)
{
    m_landOn = landOn;
    if (folder != m_model->root()) {
        m_listings.clear();
        m_placeholder.clear();
        m_model->setRoot(folder);
        Q_EMIT chosenChanged();
    }
    std::erase_if(m_listings, [this](const auto &listing) { return !isExpanded(m_model->indexOf(listing.first)); });
    for (const auto &[open, job] : m_listings)
        list(open);
    list(folder);
}

void FileTree::cancelListing()
{
    for (auto &[folder, job] : m_listings)
        job.cancel();
}

bool FileTree::isListing() const
{
    return std::ranges::any_of(m_listings, [](const auto &listing) { return listing.second.isRunning(); });
}

void FileTree::list(const std::string &folder)
{
    const auto arrivals = std::make_shared<Arrivals>();
    const auto listInOrder = [session = m_access.toRead(), folder, arrivals,
                              order = m_model->order()](const Call &call) -> Result<Listing> {
        const auto note = [&arrivals](const FileEntry &entry) {
            const std::scoped_lock lock(arrivals->mutex);
            if (arrivals->entries.size() < Arrivals::maxShown)
                arrivals->entries.push_back(entry);
        };
        Listing listing = SP_TRY(SP_TRY(session)->listGradually(folder, note, call));
        std::ranges::sort(listing.entries, order);
        return listing;
    };
    Job &job = m_listings.try_emplace(folder, m_access.live().workers()).first->second;
    // Rows from an earlier listing stay until the new one is complete.
    const bool hasRows = m_model->rowCount(m_model->indexOf(folder)) > 0;
    job.onProgress([this, folder, arrivals, hasRows, shownCount = size_t()](std::uint64_t bytes) mutable {
        if (const std::scoped_lock lock(arrivals->mutex); !hasRows && arrivals->entries.size() > shownCount) {
            shownCount = arrivals->entries.size();
            m_model->fill(folder, arrivals->entries);
        }
        Q_EMIT listingProgressed(bytes);
    });
    job.start(m_access.key().host, listInOrder,
              [this, folder](Result<Listing> listing) { takeListing(folder, std::move(listing)); });
}

void FileTree::takeListing(const std::string &folder, Result<Listing> listing)
{
    const bool isRoot = folder == m_model->root();
    if (!listing) {
        collapse(m_model->indexOf(folder));
        if (!isRoot)
            m_model->forgetListing(folder);
        Q_EMIT listed(folder, Failure(listing.error()));
        return;
    }
    if (isRoot && !listing->entries.empty())
        m_hasModes = listing->entries.front().permissions.has_value();

    // Rows that come or go above must not move what the operator is looking at.
    const QPersistentModelIndex top = indexAbove(indexAt({})).isValid() ? indexAt({}) : QModelIndex();
    m_model->fill(folder, std::move(listing->entries));
    if (top.isValid())
        scrollTo(top, PositionAtTop);
    fitColumns();
    Q_EMIT listed(folder, listing->truncated);
    land();
    Q_EMIT chosenChanged();
}

void FileTree::land()
{
    if (m_landOn.empty())
        return;
    if (const QModelIndex landing = m_model->indexOf(m_landOn); landing.isValid()) {
        m_landOn.clear();
        setCurrentIndex(landing);
        scrollTo(landing);
    } else {
        expand(m_model->indexOf(path::parent(m_landOn)));
    }
}

void FileTree::fitColumns()
{
    // The name comes first. Its tooltip has what there is no room for.
    setColumnHidden(FileTreeModel::Mode, !m_hasModes || width() < 450);
    setColumnHidden(FileTreeModel::Owner, !m_hasModes || width() < 540);
}

void FileTree::selectionChanged(const QItemSelection &selected, const QItemSelection &deselected)
{
    QTreeView::selectionChanged(selected, deselected);
    m_landOn.clear();
    Q_EMIT chosenChanged();
}

void FileTree::setPlaceholder(const QString &text)
{
    m_placeholder = text;
    viewport()->update();
}

void FileTree::paintEvent(QPaintEvent *event)
{
    QTreeView::paintEvent(event);
    if (m_model->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::colours().muted);
    painter.drawText(0, 0, viewport()->width(), viewport()->height() * 2 / 3, Qt::AlignCenter | Qt::TextWordWrap,
                     m_placeholder);
}

void FileTree::resizeEvent(QResizeEvent *event)
{
    QTreeView::resizeEvent(event);
    fitColumns();
}

void FileTree::startDrag(Qt::DropActions)
{
    Q_EMIT dragStarted();
}

void FileTree::dragEnterEvent(QDragEnterEvent *event)
{
    dragMoveEvent(event);
}

void FileTree::dragMoveEvent(QDragMoveEvent *event)
{
    // The action is never a move: the other program would delete what has not been uploaded yet.
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(!droppedFiles(*event).isEmpty());
    setTone(this, event->isAccepted() ? Tone::Good : Tone::Plain);
}

void FileTree::dragLeaveEvent(QDragLeaveEvent *)
{
    setTone(this, Tone::Plain);
}

void FileTree::dropEvent(QDropEvent *event)
{
    setTone(this, Tone::Plain);
    event->setDropAction(Qt::CopyAction);
    event->accept();
    Q_EMIT filesDropped(droppedFiles(*event), folderAt(indexAt(event->position().toPoint())));
}

} // namespace sandpiper

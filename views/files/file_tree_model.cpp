#include "views/files/file_tree_model.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <algorithm>
#include <strings.h>
#include <unordered_map>

namespace sandpiper {
namespace {

QString ownerText(const FileEntry &entry)
{
    return entry.owner ? QString("%1:%2").arg(entry.owner->user).arg(entry.owner->group) : QString();
}

std::strong_ordering compareBy(int column, const FileEntry &one, const FileEntry &other)
{
    switch (column) {
    case FileTreeModel::Size:
        return one.size <=> other.size;
    case FileTreeModel::Modified:
        return one.modified <=> other.modified;
    case FileTreeModel::Mode:
        return one.permissions <=> other.permissions;
    case FileTreeModel::Owner:
        return one.owner.value_or(FileOwner()).user <=> other.owner.value_or(FileOwner()).user;
    default:
        return std::strong_ordering::equal;
    }
}

} // namespace

bool FileTreeModel::Order::operator()(const FileEntry &one, const FileEntry &other) const
{
    if ((one.type == FileType::Folder) != (other.type == FileType::Folder))
        return one.type == FileType::Folder;
    std::strong_ordering order = compareBy(column, one, other);
    if (std::is_eq(order))
        order = strcasecmp(one.name.c_str(), other.name.c_str()) <=> 0;
    if (std::is_eq(order))
        order = one.name <=> other.name;
    return isDescending ? std::is_gt(order) : std::is_lt(order);
}

FileTreeModel::FileTreeModel(Marker marker, QObject *parent)
    : QAbstractItemModel(parent)
    , m_marker(std::move(marker))
    , m_icons{Theme::icon("file"), Theme::icon("folder"), Theme::icon("link"), Theme::icon("special")}
{}

FileTreeModel::~FileTreeModel() = default;

void FileTreeModel::setRoot(const std::string &folder)
{
    beginResetModel();
    m_sizes = {};
    m_root = {.entry = {folder, FileType::Folder}, .row = 0};
    endResetModel();
}

void FileTreeModel::fill(const std::string &folder, std::vector<FileEntry> entries)
{
    Node *node = find(folder);
    if (!node)
        return;
    // The removed nodes must outlive the change, during which old indexes still point at them.
    std::vector<std::unique_ptr<Node>> former;
    changeLayout([&] {
        former = std::exchange(node->children, {});
        std::unordered_map<std::string, std::unique_ptr<Node> *> byName;
        for (std::unique_ptr<Node> &child : former) {
            child->row = -1;
            byName.emplace(child->entry.name, &child);
        }
        for (FileEntry &entry : entries) {
            const auto known = byName.extract(entry.name);
            const bool isSame = known && (*known.mapped())->entry.type == entry.type;
            Node &child = *node->children.emplace_back(isSame ? std::move(*known.mapped()) : std::make_unique<Node>());
            child.entry = std::move(entry);
            child.parent = node;
        }
        node->isListed = true;
        applyFolderSizes();
        arrange(*node);
    });
}

void FileTreeModel::forgetListing(const std::string &folder)
{
    fill(folder, {});
    if (Node *node = find(folder))
        changeLayout([node] { node->isListed = false; });
}

void FileTreeModel::setFolderSizes(FolderSizes sizes)
{
    m_sizes = std::move(sizes);
    changeLayout([this] {
        applyFolderSizes();
        arrange(m_root);
    });
}

void FileTreeModel::applyFolderSizes()
{
    if (m_sizes.folders.empty())
        return;
    for (const std::unique_ptr<Node> &child : m_root.children) {
        const auto measured = m_sizes.folders.find(child->entry.name);
        if (child->entry.type == FileType::Folder && measured != m_sizes.folders.end()
            && (measured->second.isWhole || measured->second.bytes > 0))
            child->entry.size = measured->second.bytes;
    }
}

void FileTreeModel::setShowsHidden(bool shows)
{
    m_showsHidden = shows;
    changeLayout([this] { arrangeAll(m_root); });
}

void FileTreeModel::sort(int column, Qt::SortOrder order)
{
    m_order = {column, order == Qt::DescendingOrder};
    changeLayout([this] { arrangeAll(m_root); });
    Q_EMIT headerDataChanged(Qt::Horizontal, 0, ColumnCount - 1);
}

void FileTreeModel::arrange(Node &folder) const
{
    const auto entryOf = [](const std::unique_ptr<Node> &node) -> const FileEntry & { return node->entry; };
    if (!std::ranges::is_sorted(folder.children, m_order, entryOf))
        std::ranges::sort(folder.children, m_order, entryOf);
    folder.rows.clear();
    for (const std::unique_ptr<Node> &child : folder.children) {
        const bool isShown = m_showsHidden || !child->entry.name.starts_with('.');
        child->row = isShown ? static_cast<int>(folder.rows.size()) : -1;
        if (isShown)
            folder.rows.push_back(child.get());
    }
}

void FileTreeModel::arrangeAll(Node &folder) const
{
    arrange(folder);
    for (const std::unique_ptr<Node> &child : folder.children)
        arrangeAll(*child);
}

void FileTreeModel::changeLayout(const std::function<void()> &change)
{
    Q_EMIT layoutAboutToBeChanged();
    change();
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex &old : before) {
        const Node *above = &nodeAt(old);
        while (above && above->row >= 0)
            above = above->parent;
        after << (above ? QModelIndex() : createIndex(nodeAt(old).row, old.column(), &nodeAt(old)));
    }
    changePersistentIndexList(before, after);
    Q_EMIT layoutChanged();
}

const FileTreeModel::Node &FileTreeModel::nodeAt(const QModelIndex &index) const
{
    return index.isValid() ? *static_cast<const Node *>(index.constInternalPointer()) : m_root;
}

FileTreeModel::Node *FileTreeModel::find(const std::string &file)
{
    const QModelIndex index = indexOf(file);
    return file == root() ? &m_root : static_cast<Node *>(index.internalPointer());
}

std::string FileTreeModel::pathAt(const QModelIndex &index) const
{
    return index.isValid() ? path::join(pathAt(index.parent()), entryAt(index).name) : root();
}

QModelIndex FileTreeModel::indexOf(const std::string &file) const
{
    if (root().empty() || !path::isWithin(file, root()))
        return {};
    QModelIndex found;
    for (const std::string &name : split(path::relative(file, root()), '/')) {
        const std::vector<Node *> &rows = nodeAt(found).rows;
        const auto child = std::ranges::find_if(rows, [&name](const Node *node) { return node->entry.name == name; });
        if (child == rows.end())
            return {};
        found = createIndex((*child)->row, 0, *child);
    }
    return found;
}

QModelIndex FileTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, nodeAt(parent).rows[row]) : QModelIndex();
}

QModelIndex FileTreeModel::parent(const QModelIndex &index) const
{
    const Node *above = nodeAt(index).parent;
    return above && above != &m_root ? createIndex(above->row, 0, above) : QModelIndex();
}

int FileTreeModel::rowCount(const QModelIndex &parent) const
{
    return parent.column() > 0 ? 0 : static_cast<int>(nodeAt(parent).rows.size());
}

bool FileTreeModel::hasChildren(const QModelIndex &parent) const
{
    const Node &node = nodeAt(parent);
    return parent.column() <= 0 && node.entry.type == FileType::Folder && (!node.isListed || !node.rows.empty());
}

Qt::ItemFlags FileTreeModel::flags(const QModelIndex &index) const
{
    return index.isValid() ? Qt::ItemIsEnabled | Qt::ItemIsSelectable | Qt::ItemIsDragEnabled : Qt::NoItemFlags;
}

Cell FileTreeModel::cellAt(const QModelIndex &index) const
{
    const FileEntry &entry = entryAt(index);
    switch (index.column()) {
    case Name: {
        const QString text = shown(entry.name) + (entry.target.empty() ? QString() : " → " + shown(entry.target));
        const QString mode = entry.permissions ? tr("\nMode %1").arg(modeText(entry.permissions)) : QString();
        const QString owner = entry.owner ? tr("\nOwner %1").arg(ownerText(entry)) : QString();
        return {.text = text, .toolTip = text + mode + owner, .icon = m_icons.at(static_cast<size_t>(entry.type))};
    }
    case Mark:
        return m_marker(pathAt(index));
    case Size:
        if (const auto measured = m_sizes.folders.find(entry.name); entry.size && entry.type == FileType::Folder
                                                                    && measured != m_sizes.folders.end()
                                                                    && !measured->second.isWhole)
            return {"> " + sizeText(entry.size), tr("Some of it could not be listed"), Tone::Muted};
        return entry.size ? Cell{shown(formatSize(*entry.size)), exactSize(*entry.size), Tone::Muted} : Cell();
    case Modified:
        return entry.modified ? Cell{shortTime(*entry.modified), shown(formatLocal(*entry.modified)), Tone::Muted}
                              : Cell();
    case Mode:
        return {modeText(entry.permissions), {}, Tone::Muted};
    default:
        return {ownerText(entry), entry.owner ? tr("User and group %1").arg(ownerText(entry)) : QString(), Tone::Muted};
    }
}

QVariant FileTreeModel::data(const QModelIndex &index, int role) const
{
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    return index.isValid() ? cellAt(index).data(role) : QVariant();
}

QVariant FileTreeModel::headerData(int section, Qt::Orientation, int role) const
{
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (section == Size ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    if (role != Qt::DisplayRole)
        return {};
    const std::array titles = {tr("Name"), QString(), tr("Size"), tr("Modified"), tr("Mode"), tr("Owner")};
    const bool isSorted = section == m_order.column && section != Mark;
    return titles.at(section) + (!isSorted ? "" : m_order.isDescending ? " ↓" : " ↑");
}

} // namespace sandpiper

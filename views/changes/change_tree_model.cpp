#include "views/changes/change_tree_model.h"

#include "core/base/units.h"

#include <algorithm>

namespace sandpiper {

ChangeTreeModel::ChangeTreeModel(ReviewState &review, MarksKeeper &marks, QObject *parent)
    : QAbstractItemModel(parent)
    , m_review(review)
    , m_marks(marks)
{}

void ChangeTreeModel::reload(const QString &filter)
{
    const QStringList words = filter.split(' ', Qt::SkipEmptyParts);
    const auto matches = [&words](const ChangeItem &item) {
        return std::ranges::all_of(
            words, [&item](const QString &word) { return item.path.contains(word, Qt::CaseInsensitive); });
    };
    beginResetModel();
    m_findings = m_review.findings();
    m_nodes.clear();
    for (size_t place = 0; m_findings && place < m_findings->groups.size(); ++place) {
        const ChangeGroup &group = m_findings->groups[place];
        Node node{&group};
        for (const ChangeItem &item : group.items) {
            if (matches(item) && group.kind == ChangeGroup::Loose)
                m_nodes.push_back({&group, &item});
            else if (matches(item))
                node.children.push_back(&item);
        }
        if (!node.children.empty() || (group.items.empty() && words.isEmpty()))
            m_nodes.push_back(std::move(node));
    }
    endResetModel();
}

// The internal id of a change below a heading is one more than the heading's row, and zero at the top level.
QModelIndex ChangeTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, static_cast<quintptr>(parent.row()) + 1)
                                         : QModelIndex();
}

QModelIndex ChangeTreeModel::parent(const QModelIndex &index) const
{
    return index.internalId() == 0 ? QModelIndex()
                                   : createIndex(static_cast<int>(index.internalId() - 1), 0, quintptr{0});
}

int ChangeTreeModel::rowCount(const QModelIndex &parent) const
{
    if (!parent.isValid())
        return static_cast<int>(m_nodes.size());
    return parent.internalId() == 0 ? static_cast<int>(m_nodes[parent.row()].children.size()) : 0;
}

const ChangeGroup *ChangeTreeModel::groupAt(const QModelIndex &index) const
{
    return index.isValid() ? m_nodes[index.internalId() == 0 ? index.row() : index.internalId() - 1].group : nullptr;
}

const ChangeItem *ChangeTreeModel::itemAt(const QModelIndex &index) const
{
    if (!index.isValid())
        return nullptr;
    return index.internalId() == 0 ? m_nodes[index.row()].item : m_nodes[index.internalId() - 1].children[index.row()];
}

QString ChangeTreeModel::keyOf(const QModelIndex &index) const
{
    const ChangeGroup *group = groupAt(index);
    if (const ChangeItem *item = itemAt(index))
        return '/' + item->path;
    return group ? QString::number(group->kind) + (group->kind == ChangeGroup::Folder ? group->title : QString())
                 : QString();
}

bool ChangeTreeModel::isLeftOut(const ChangeItem &item) const
{
    return canBeTaken(*item.change) && !m_marks.marks().choice.takes(*item.change, item.isOptional);
}

ChangeTreeModel::Figures ChangeTreeModel::figuresOf(const ChangeItem &item) const
{
    const Change &change = *item.change;
    const TreeItem &file = change.item();
    const ChangeSummary *summary = m_review.summaryOf(item);
    Figures figures;
    if (summary && summary->addsSecret)
        figures.emplace_back(tr("▲ secret"), Tone::Warning);
    if (summary && summary->addsInvisible)
        figures.emplace_back(tr("▲ invisible"), Tone::Warning);
    if (isLeftOut(item))
        figures.emplace_back(item.isOptional ? tr("not taken") : tr("left out"),
                             item.isOptional ? Tone::Muted : Tone::Warning);
    else if (!m_marks.marks().choice.hunksLeftOutOf(change).empty())
        figures.emplace_back(tr("in part"), Tone::Warning);
    else if (!change.risks.empty() && file.role == TreeItem::Itself)
        figures.emplace_back(shown(labelOf(change.risks.front())), Tone::Muted);

    if (file.role == TreeItem::Listing && summary && summary->lines) {
        figures.emplace_back(tr("%n file(s)", nullptr, summary->listedFiles), Tone::Muted);
    } else if (file.type != FileType::File) {
        figures.emplace_back(file.type == FileType::Link     ? tr("link")
                             : file.type == FileType::Folder ? tr("folder")
                                                             : tr("special"),
                             Tone::Muted);
    } else if (summary && summary->packages) {
        const PackageChanges &packages = *summary->packages;
        figures.emplace_back(
            tr("%n package(s)", nullptr, packages.added.size() + packages.updated.size() + packages.removed.size()),
            Tone::Muted);
    } else if (summary && summary->lines && file.role == TreeItem::Itself) {
        if (change.modeChanged)
            figures.emplace_back(tr("mode"), Tone::Muted);
        figures.emplace_back(QString("+%1").arg(summary->lines->added), Tone::Good);
        figures.emplace_back(QString("−%1").arg(summary->lines->deleted), Tone::Bad);
    } else if (file.role == TreeItem::Itself && (summary || item.isOptional)) {
        figures.emplace_back(shown(formatSize(file.size)), Tone::Muted);
    }
    return figures;
}

ChangeTreeModel::Figures ChangeTreeModel::figuresOf(const Node &node) const
{
    const ChangeGroup::Kind kind = node.group->kind;
    if (node.children.empty() || kind == ChangeGroup::History)
        return {};
    size_t files = 0;
    bool isFlagged = false;
    for (const ChangeItem *item : node.children) {
        const ChangeSummary *summary = kind == ChangeGroup::Dependencies ? m_review.summaryOf(*item) : nullptr;
        files += summary ? summary->listedFiles : 1;
        isFlagged |= node.group->isAside() && !item->change->risks.empty();
    }
    return {{(isFlagged ? "▲ " : "") + tr("%n file(s)", nullptr, files), isFlagged ? Tone::Warning : Tone::Muted}};
}

ChangeTreeModel::Figures ChangeTreeModel::figuresAt(const QModelIndex &index) const
{
    const ChangeItem *item = itemAt(index);
    return item ? figuresOf(*item) : figuresOf(m_nodes[index.row()]);
}

QVariant ChangeTreeModel::data(const QModelIndex &index, int role) const
{
    const ChangeItem *item = itemAt(index);
    if (role == Qt::CheckStateRole && item)
        return m_marks.isViewed(item->mark) ? Qt::Checked : Qt::Unchecked;
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    // The delegate draws the parts. This has them in words, for a screen reader.
    QStringList words =
        item ? QStringList{markOf(item->change->status()).toolTip, item->path} : QStringList{groupAt(index)->title};
    for (const auto &[figure, tone] : figuresAt(index))
        words << figure;
    if (item && m_marks.isViewed(item->mark))
        words << tr("viewed");
    if (role == Qt::DisplayRole)
        return words.join(' ');
    return plainToolTip(words.join(' ') + (item ? '\n' + tr("Tick the box once you have viewed it.") : QString()));
}

Qt::ItemFlags ChangeTreeModel::flags(const QModelIndex &index) const
{
    return QAbstractItemModel::flags(index) | (itemAt(index) ? Qt::ItemIsUserCheckable : Qt::NoItemFlags);
}

bool ChangeTreeModel::setData(const QModelIndex &index, const QVariant &value, int role)
{
    const ChangeItem *item = itemAt(index);
    if (!item || role != Qt::CheckStateRole)
        return false;
    m_marks.edit([&](ReviewMarks &marks) { marks.setViewed(*item->change, value == Qt::Checked); });
    Q_EMIT dataChanged(index, index);
    return true;
}

} // namespace sandpiper

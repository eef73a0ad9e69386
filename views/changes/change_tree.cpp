#include "views/changes/change_tree.h"

#include "views/code/diff_painter.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include <numeric>
#include <ranges>

namespace sandpiper {
namespace {

class ChangeDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem &, const QModelIndex &) const override { return {100, 26}; }

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override
    {
        const auto &model = *static_cast<const ChangeTreeModel *>(index.model());
        if (option.state & QStyle::State_Selected)
            painter->fillRect(option.rect, Theme::colours().selection);
        QRect room = option.rect.adjusted(2, 0, -4, 0);
        const auto draw = [&](const QString &text, Tone tone, const QFont &font, Qt::Alignment side) {
            const QFontMetrics metrics(font);
            const QString fitted = metrics.elidedText(
                text, model.groupAt(index)->isAside() && !model.itemAt(index) ? Qt::ElideRight : Qt::ElideMiddle,
                room.width());
            painter->setFont(font);
            painter->setPen(Theme::colours().of(tone));
            painter->drawText(room, static_cast<int>(side | Qt::AlignVCenter), fitted);
            return metrics.horizontalAdvance(fitted);
        };
        QFont small = option.font;
        small.setPixelSize(11);
        ChangeTreeModel::Figures figures = model.figuresAt(index);
        // Where room is short, the name matters more than the last figures. The two line counts go together.
        const auto addWidth = [&small](int sum, const auto &figure) {
            return sum + QFontMetrics(small).horizontalAdvance(figure.first) + 5;
        };
        const int nameWidth = model.itemAt(index)
                                  ? std::min(option.fontMetrics.horizontalAdvance(model.itemAt(index)->name), 110) + 42
                                  : 0;
        while (figures.size() > 1
               && std::accumulate(figures.begin(), figures.end(), nameWidth, addWidth) > room.width())
            figures.resize(figures.size() - (figures.size() > 2 && figures.back().second == Tone::Bad ? 2 : 1));
        for (const auto &[figure, tone] : figures | std::views::reverse)
            room.setRight(room.right() - draw(figure, tone, small, Qt::AlignRight) - 5);

        QFont bold = option.font;
        bold.setWeight(QFont::DemiBold);
        const ChangeGroup &group = *model.groupAt(index);
        const ChangeItem *item = model.itemAt(index);
        if (!item && group.kind == ChangeGroup::Flagged) {
            draw("▲ " + group.title, Tone::Warning, bold, Qt::AlignLeft);
        } else if (!item && group.kind == ChangeGroup::Folder) {
            m_folder.paint(painter, QRect(room.left(), room.center().y() - 7, 16, 16));
            room.setLeft(room.left() + 22);
            draw(group.title, Tone::Plain, option.font, Qt::AlignLeft);
        } else if (!item) {
            draw(group.title, group.isAside() ? Tone::Muted : Tone::Plain, option.font, Qt::AlignLeft);
        } else {
            const bool isViewed = index.data(Qt::CheckStateRole) == Qt::Checked;
            paintCheckBox(*painter, boxIn(option.rect), isViewed);
            room.setLeft(boxIn(option.rect).right() + 3);
            const Cell mark = markOf(item->change->status());
            draw(mark.text, mark.tone, bold, Qt::AlignLeft);
            room.setLeft(room.left() + 18);
            QFont font = option.font;
            font.setStrikeOut(model.isLeftOut(*item) && !item->isOptional);
            draw(item->name, isViewed || model.isLeftOut(*item) ? Tone::Muted : Tone::Plain, font, Qt::AlignLeft);
        }
    }

    bool editorEvent(QEvent *event, QAbstractItemModel *model, const QStyleOptionViewItem &option,
                     const QModelIndex &index) override
    {
        if (event->type() == QEvent::KeyPress)
            return QStyledItemDelegate::editorEvent(event, model, option, index);
        const bool isOnBox = event->type() == QEvent::MouseButtonRelease
                             && boxIn(option.rect).contains(static_cast<QMouseEvent *>(event)->pos());
        const bool isViewed = index.data(Qt::CheckStateRole) == Qt::Checked;
        return isOnBox && model->setData(index, isViewed ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
    }

private:
    static QRect boxIn(const QRect &row) { return {row.topLeft(), QSize(20, row.height())}; }

    QIcon m_folder = Theme::icon("folder");
};

} // namespace

ChangeTree::ChangeTree(ReviewState &review, MarksKeeper &marks)
    : m_review(review)
    , m_model(new ChangeTreeModel(review, marks, this))
{
    setObjectName("changes");
    setAccessibleName(tr("Changes"));
    setModel(m_model);
    setItemDelegate(new ChangeDelegate(this));
    setHeaderHidden(true);
    setIndentation(16);
    setUniformRowHeights(true);
    setSelectionMode(ExtendedSelection);
    setContextMenuPolicy(Qt::CustomContextMenu);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto announce = [this] {
        if (!m_isReloading)
            Q_EMIT chosenChanged();
    };
    const auto remember = [this](const QModelIndex &index) {
        if (!m_isReloading)
            m_openedByHand[m_model->keyOf(index)] = isExpanded(index);
    };
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, announce);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, announce);
    connect(this, &QTreeView::expanded, this, remember);
    connect(this, &QTreeView::collapsed, this, remember);
    connect(&review, &ReviewState::summarised, viewport(), qOverload<>(&QWidget::update));
    connect(&marks, &MarksKeeper::changed, viewport(), qOverload<>(&QWidget::update));
}

bool ChangeTree::opensAtFirst(const ChangeGroup &group) const
{
    if (group.kind == ChangeGroup::Earlier)
        return m_review.comparison()->changes.empty();
    return !group.isAside() && group.kind != ChangeGroup::History;
}

void ChangeTree::reload()
{
    const QString current = m_model->keyOf(currentIndex());
    QSet<QString> selected;
    for (const QModelIndex &index : selectedIndexes())
        selected << m_model->keyOf(index);
    const int top = verticalScrollBar()->value();

    m_isReloading = true;
    m_model->reload(m_filter);
    QItemSelection selection;
    QModelIndex found;
    const auto restore = [&](const QModelIndex &index) {
        const QString key = m_model->keyOf(index);
        if (selected.contains(key))
            selection.select(index, index);
        found = key == current ? index : found;
    };
    for (int row = 0; row < m_model->rowCount(); ++row) {
        const QModelIndex group = m_model->index(row, 0);
        const int count = m_model->rowCount(group);
        if (count > 0
            && (!m_filter.isEmpty()
                || m_openedByHand.value(m_model->keyOf(group), opensAtFirst(*m_model->groupAt(group)))))
            expand(group);
        restore(group);
        for (int child = 0; child < count && !selected.isEmpty(); ++child)
            restore(m_model->index(child, 0, group));
    }
    if (found.isValid()) {
        selectionModel()->setCurrentIndex(found, QItemSelectionModel::NoUpdate);
        selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(top);
    } else {
        stepToFile(1);
    }
    m_isReloading = false;
    Q_EMIT chosenChanged();
}

void ChangeTree::setFilter(const QString &filter)
{
    m_filter = filter.trimmed();
    reload();
}

const ChangeItem *ChangeTree::currentItem() const
{
    return selectionModel()->isSelected(currentIndex()) ? m_model->itemAt(currentIndex()) : nullptr;
}

const ChangeGroup *ChangeTree::currentGroup() const
{
    return selectionModel()->isSelected(currentIndex()) && !currentItem() ? m_model->groupAt(currentIndex()) : nullptr;
}

std::vector<const ChangeItem *> ChangeTree::chosenItems() const
{
    std::vector<const ChangeItem *> items;
    for (const QModelIndex &index : selectedIndexes()) {
        if (const ChangeItem *item = m_model->itemAt(index))
            items.push_back(item);
        for (int child = 0; child < m_model->rowCount(index); ++child)
            items.push_back(m_model->itemAt(m_model->index(child, 0, index)));
    }
    return items;
}

std::set<std::string> ChangeTree::chosenPaths() const
{
    std::set<std::string> paths;
    for (const ChangeItem *item : chosenItems())
        paths.insert({item->change->file(), (item->change->before ? item->change->before : item->change->after)->file});
    return paths;
}

bool ChangeTree::stepToFile(int direction)
{
    const auto next = [this, direction](const QModelIndex &index) {
        return direction > 0 ? indexBelow(index) : indexAbove(index);
    };
    QModelIndex index = currentIndex().isValid() ? next(currentIndex()) : m_model->index(0, 0);
    while (index.isValid() && !m_model->itemAt(index))
        index = next(index);
    if (index.isValid())
        selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
    return index.isValid();
}

} // namespace sandpiper

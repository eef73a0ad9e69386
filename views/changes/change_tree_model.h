#pragma once

#include "views/changes/marks_keeper.h"
#include "views/changes/review_state.h"

namespace sandpiper {

/// The groups of a comparison with their changes below them. A change's check mark says that it has been viewed.
class ChangeTreeModel : public QAbstractItemModel
{
    Q_OBJECT

public:
    using Figures = std::vector<std::pair<QString, Tone>>;

    ChangeTreeModel(ReviewState &review, MarksKeeper &marks, QObject *parent);

    /// Shows the review's findings, with only the paths that have all the words of `filter`.
    void reload(const QString &filter);

    /// Returns the group of a heading or of a change. These return null for an index that has none.
    [[nodiscard]] const ChangeGroup *groupAt(const QModelIndex &index) const;
    [[nodiscard]] const ChangeItem *itemAt(const QModelIndex &index) const;

    /// Returns what is shown at the right of a row.
    [[nodiscard]] Figures figuresAt(const QModelIndex &index) const;
    [[nodiscard]] bool isLeftOut(const ChangeItem &item) const;

    /// Returns a text by which a row is known again after a reload.
    [[nodiscard]] QString keyOf(const QModelIndex &index) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex &index) const override;
    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex & = {}) const override { return 1; }
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex &index) const override;
    bool setData(const QModelIndex &index, const QVariant &value, int role) override;

private:
    /// A top-level row: a heading with its changes, or one change that has no heading.
    struct Node
    {
        const ChangeGroup *group = nullptr;
        const ChangeItem *item = nullptr;
        std::vector<const ChangeItem *> children;
    };

    [[nodiscard]] Figures figuresOf(const ChangeItem &item) const;
    [[nodiscard]] Figures figuresOf(const Node &node) const;

    ReviewState &m_review;
    MarksKeeper &m_marks;
    std::shared_ptr<const ReviewState::Findings> m_findings; ///< The nodes point into it.
    std::vector<Node> m_nodes;
};

} // namespace sandpiper

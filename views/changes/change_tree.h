#pragma once

#include "views/changes/change_tree_model.h"

#include <QTreeView>

namespace sandpiper {

/// Lists the changes of a comparison by folder, with those that could run code first. The last rows stand for what is
/// set aside, and for what the comparison does not cover.
class ChangeTree : public QTreeView
{
    Q_OBJECT

public:
    ChangeTree(ReviewState &review, MarksKeeper &marks);

    /// Shows the review's findings. The selection and the folded groups are kept if possible.
    void reload();
    void setFilter(const QString &filter);

    /// These return null if the current row is not such a thing.
    [[nodiscard]] const ChangeItem *currentItem() const;
    [[nodiscard]] const ChangeGroup *currentGroup() const;

    /// Returns the selected changes, with those of each selected group.
    [[nodiscard]] std::vector<const ChangeItem *> chosenItems() const;
    /// Returns their paths, including both names of a renamed file.
    [[nodiscard]] std::set<std::string> chosenPaths() const;

    /// Goes to the next change that is in view or the previous one, and returns whether there was one.
    bool stepToFile(int direction);

Q_SIGNALS:
    void chosenChanged();

private:
    [[nodiscard]] bool opensAtFirst(const ChangeGroup &group) const;

    ReviewState &m_review;
    ChangeTreeModel *m_model;
    QString m_filter;
    QHash<QString, bool> m_openedByHand; ///< By ChangeTreeModel::keyOf().
    bool m_isReloading = false;
};

} // namespace sandpiper

#pragma once

#include "views/common/fleet/file_access.h"
#include "views/files/file_tree_model.h"

#include <QTreeView>

namespace sandpiper {

struct ChosenFile
{
    std::string file;
    FileEntry entry;
};

/// Shows a folder of a session as a tree, which lists each folder when it is opened and takes files that are dropped on
/// it.
class FileTree : public QTreeView
{
    Q_OBJECT

public:
    FileTree(FileAccess &access, FileTreeModel::Marker marker);

    [[nodiscard]] FileTreeModel &files() const { return *m_model; }
    [[nodiscard]] std::vector<ChosenFile> chosen() const;

    /// Returns where something new would go: the chosen folder, or the one that the chosen file is in.
    [[nodiscard]] std::string currentFolder() const;

    /// Lists a folder as the root. If it is the root already, this lists it and its open folders again, and keeps the
    /// place. `landOn` is a path to select once it is there.
    void browse(const std::string &folder, const std::string &landOn = {});
    void cancelListing();
    [[nodiscard]] bool isListing() const;

    /// Sets the text that is shown while there are no rows.
    void setPlaceholder(const QString &text);

Q_SIGNALS:
    /// Is emitted for the root and for each folder below it. The outcome says whether the listing was truncated.
    void listed(const std::string &folder, const sandpiper::Result<bool> &wasCut);
    void listingProgressed(std::uint64_t bytes);
    void chosenChanged();
    void dragStarted();
    void filesDropped(const QStringList &files, const std::string &folder);

protected:
    void selectionChanged(const QItemSelection &selected, const QItemSelection &deselected) override;
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void startDrag(Qt::DropActions actions) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dragMoveEvent(QDragMoveEvent *event) override;
    void dragLeaveEvent(QDragLeaveEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    void list(const std::string &folder);
    void takeListing(const std::string &folder, Result<Listing> listing);
    void land();
    void fitColumns();
    [[nodiscard]] std::string folderAt(const QModelIndex &index) const;

    FileAccess &m_access;
    FileTreeModel *m_model;
    std::map<std::string, Job> m_listings; ///< For the root and each folder that has been opened.
    std::string m_landOn;
    QString m_placeholder;
    bool m_hasModes = true;
};

} // namespace sandpiper

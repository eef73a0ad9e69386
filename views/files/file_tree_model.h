#pragma once

#include "core/model/folder_sizes.h"
#include "views/common/widgets/list_model.h"

namespace sandpiper {

/// Models a folder and those below it. It reads nothing: it asks for listings, and is given them.
class FileTreeModel : public QAbstractItemModel
{
    Q_OBJECT

public:
    enum Column { Name, Mark, Size, Modified, Mode, Owner, ColumnCount };

    /// Folders always come first.
    struct Order
    {
        int column = Name;
        bool isDescending = false;

        bool operator()(const FileEntry &one, const FileEntry &other) const;
    };

    using Marker = std::function<Cell(const std::string &file)>;

    FileTreeModel(Marker marker, QObject *parent);
    ~FileTreeModel() override;

    /// Forgets all that was listed.
    void setRoot(const std::string &folder);
    [[nodiscard]] const std::string &root() const { return m_root.entry.name; }

    /// Sets a folder's entries, which is quickest if they are in order(). What was there before keeps its selection and
    /// its open folders.
    void fill(const std::string &folder, std::vector<FileEntry> entries);

    /// Forgets a folder's listing, so that it is requested again when the folder is next opened.
    void forgetListing(const std::string &folder);
    /// Gives the folders in the root their sizes, until another root is set.
    void setFolderSizes(FolderSizes sizes);

    [[nodiscard]] Order order() const { return m_order; }
    [[nodiscard]] bool showsHidden() const { return m_showsHidden; }
    void setShowsHidden(bool shows);
    [[nodiscard]] bool hidesAllThereIs() const { return m_root.rows.empty() && !m_root.children.empty(); }

    [[nodiscard]] const FileEntry &entryAt(const QModelIndex &index) const { return nodeAt(index).entry; }
    [[nodiscard]] std::string pathAt(const QModelIndex &index) const;

    /// Returns the file's index, which is invalid for the root and for a file that is not listed.
    [[nodiscard]] QModelIndex indexOf(const std::string &file) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex &index) const override;
    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex & = {}) const override { return ColumnCount; }
    [[nodiscard]] bool hasChildren(const QModelIndex &parent = {}) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex &index) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    struct Node
    {
        FileEntry entry;
        Node *parent = nullptr;
        int row = -1; ///< Negative while it is hidden or gone.
        bool isListed = false;
        std::vector<std::unique_ptr<Node>> children;
        std::vector<Node *> rows; ///< The children that are shown.
    };

    [[nodiscard]] const Node &nodeAt(const QModelIndex &index) const;
    [[nodiscard]] Node *find(const std::string &file);
    [[nodiscard]] Cell cellAt(const QModelIndex &index) const;
    void arrange(Node &folder) const;
    void arrangeAll(Node &folder) const;
    void applyFolderSizes();
    void changeLayout(const std::function<void()> &change);

    Marker m_marker;
    std::array<QIcon, 4> m_icons;
    Node m_root;
    FolderSizes m_sizes;
    Order m_order;
    bool m_showsHidden = true;
};

} // namespace sandpiper

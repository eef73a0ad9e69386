#pragma once

#include "views/files/file_tree.h"
#include "views/files/transfer_queue.h"

namespace sandpiper {

/// What can be done to the files that are chosen in a tree: making, renaming, deleting and moving them.
class FileActions : public QObject
{
    Q_OBJECT

public:
    FileActions(FileAccess &access, FileTree *tree, TransferQueue *transfers, Banner *report, QWidget *tab);

    void fillMenu(QMenu &menu);

    void askForNew(FileType type);
    void askToRename();
    void askToDelete();
    void askWhereToDownload();
    void askWhatToUpload(QFileDialog::FileMode mode);
    void upload(const QStringList &files, const std::string &folder);

    /// Empty if something can be downloaded.
    [[nodiscard]] QString whyNoDownload() const;

Q_SIGNALS:
    /// `landOn` is what came of it, if anything.
    void filesChanged(const std::string &landOn);
    void fileMade(const std::string &file);
    void renamed(const std::string &from, const std::string &to);

private:
    /// Without those that are in a chosen folder.
    [[nodiscard]] std::vector<ChosenFile> outermostChosen() const;
    void remove(const std::shared_ptr<SessionHandle> &session, const std::vector<ChosenFile> &files);

    FileAccess &m_access;
    FileTree *m_tree;
    TransferQueue *m_transfers;
    Banner *m_report;
    QWidget *m_tab;
    std::list<Job> m_deletions;
};

} // namespace sandpiper

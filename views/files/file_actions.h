#pragma once

#include "views/files/editor_opener.h"
#include "views/files/file_tree.h"
#include "views/files/transfer_queue.h"

namespace sandpiper {

/// Provides the actions on the files that are selected in a tree: making, renaming, deleting and moving them.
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

    /// Returns why nothing can be downloaded, or an empty string if something can.
    [[nodiscard]] QString whyNoDownload() const;

Q_SIGNALS:
    /// `landOn` is the path that the change produced, if any.
    void filesChanged(const std::string &landOn);
    void fileMade(const std::string &file);
    void renamed(const std::string &from, const std::string &to);

private:
    /// Returns the selected files, without those inside a selected folder.
    [[nodiscard]] std::vector<ChosenFile> outermostChosen() const;
    void remove(const std::shared_ptr<SessionHandle> &session, const std::vector<ChosenFile> &files);

    FileAccess &m_access;
    FileTree *m_tree;
    TransferQueue *m_transfers;
    Banner *m_report;
    QWidget *m_tab;
    EditorOpener *m_editor;
    std::list<Job> m_deletions;
};

} // namespace sandpiper

#pragma once

#include "views/common/list_model.h"
#include "views/common/session_tab.h"
#include "views/files/file_preview.h"
#include "views/files/transfer_bar.h"

namespace sandpiper {

/// One folder of a session at a time, beside a preview. It works whether or not the session is running.
class FilesTab : public SessionTab
{
    Q_OBJECT

public:
    FilesTab(LiveFleet &live, SessionKey key);

    [[nodiscard]] bool isTransferring() const { return m_transfers->isBusy(); }

protected:
    void showEvent(QShowEvent *event) override;

private:
    void sessionChanged() override;

    /// Selects the entry named `landOn`, if there is one.
    void browse(const std::string &folder, const std::string &landOn = {});
    void showListing(Result<Listing> listing, const std::string &landOn);
    void goToTypedPath();
    void goUp();
    void enter(const FileEntry &entry);
    void showSelection();
    void askWhereToSave();
    void askWhatToUpload();

    void showSource();
    void chooseView(FileView view);
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> openSession() const;

    /// Those that are not folders.
    [[nodiscard]] std::vector<FileEntry> selectedFiles() const;

    FileView m_view = FileView::Undisturbing;
    std::string m_folder;
    std::string m_listedFolder; ///< The one that the table's rows belong to.

    QToolButton *m_up;
    QLineEdit *m_path;
    QPushButton *m_download;
    QPushButton *m_upload;
    Banner *m_source;
    Banner *m_incomplete;
    ListModel<FileEntry> *m_model;
    QTableView *m_table;
    StatePane *m_pane;
    FilePreview *m_preview;
    TransferBar *m_transfers;
    Job m_listing;
};

} // namespace sandpiper

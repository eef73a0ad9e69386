#pragma once

#include "views/changes/review_state.h"
#include "views/common/fleet/session_tab.h"

namespace sandpiper {

class FileActions;
class FilePane;
class FileTree;
class HelperPodOffer;
class PathBar;
class SearchPanel;
class TransferQueue;

/// Shows a session's files as a tree or as the matches of a search, beside the chosen one. It works whether or not the
/// session is running.
class FilesTab : public SessionTab
{
    Q_OBJECT

public:
    FilesTab(LiveFleet &live, SessionKey key, ReviewState &review);

    /// Returns what closing the tab would lose, as sentences.
    [[nodiscard]] QStringList losses() const;

    /// Shows a file among its neighbours, or a folder's contents.
    void reveal(const std::string &file, std::uint64_t line = 0);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void connectTree();
    void addShortcuts();
    void sessionChanged() override;

    void browse(const std::string &folder, const std::string &landOn = {});
    void refresh(const std::string &landOn = {});
    void landOn(const std::string &file, std::uint64_t line);
    void showListingProgress(std::uint64_t bytes);
    void showListed(const std::string &folder, const Result<bool> &wasCut);
    void showFailure(const Error &error);
    void showEmptiness();
    void showChosen();
    void showMenu(const QPoint &onScreen);
    void goUp();
    void enter(const QModelIndex &index);
    void setSearching(bool isSearching);
    void toggleHidden();
    void measureFolders();

    void showSource();
    void chooseView(FileView view);
    [[nodiscard]] Cell markOf(const std::string &file) const;

    ReviewState &m_review;
    FileAccess *m_access;
    bool m_hasListing = false;
    bool m_areMarksDue = false;
    std::string m_chosenFile; ///< The preview follows when this changes, and may otherwise show another.

    QToolButton *m_up;
    PathBar *m_path;
    QToolButton *m_searching;
    QPushButton *m_download;
    QPushButton *m_upload;
    Banner *m_source;
    Banner *m_report;
    Banner *m_incomplete;
    Banner *m_listing;
    FileTree *m_tree;
    StatePane *m_pane;
    SearchPanel *m_search;
    QStackedWidget *m_lists;
    FilePane *m_file;
    TransferQueue *m_transfers;
    FileActions *m_actions;
    Job m_examining;
    Job m_measuring;
    HelperPodOffer *m_helperPod;
};

} // namespace sandpiper

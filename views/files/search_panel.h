#pragma once

#include "core/workspace/file_search.h"
#include "views/common/fleet/file_access.h"
#include "views/common/widgets/list_model.h"
#include "views/files/encoding_choice.h"

namespace sandpiper {

/// Searches the work directory by name and by content, and lists the matches as they are found.
class SearchPanel : public QWidget
{
    Q_OBJECT

public:
    explicit SearchPanel(FileAccess &access);
    ~SearchPanel() override;

    /// Returns the encoding of the last search.
    [[nodiscard]] const TextEncoding &encoding() const { return m_assumed; }

Q_SIGNALS:
    /// The line is zero for a match by name.
    void matchChosen(const std::string &file, std::uint64_t line);

    /// The operator wants to see the file in its folder.
    void matchOpened(const std::string &file, std::uint64_t line);

private:
    void search();
    void stop();
    void showProgress(std::uint64_t filesSeen);
    void showReport(const Result<FileSearchReport> &report);
    [[nodiscard]] std::string fileAt(const QModelIndex &index) const;

    FileAccess &m_access;
    std::string m_root;
    TextEncoding m_assumed;
    QLineEdit *m_text;
    QLineEdit *m_glob;
    QCheckBox *m_matchesCase;
    QCheckBox *m_isPattern;
    QCheckBox *m_everywhere;
    EncodingChoice *m_encoding;
    ListModel<FileMatch> *m_model;
    QTableView *m_table;
    Banner *m_report;
    Mailbox m_matches;
    Job m_searching;
};

} // namespace sandpiper

#pragma once

#include "views/files/file_editor.h"
#include "views/files/file_preview.h"

namespace sandpiper {

/// Shows the chosen file, in its preview or its editor. A draft waits while other files are looked at.
class FilePane : public QWidget
{
    Q_OBJECT

public:
    explicit FilePane(FileAccess &access);

    /// See FilePreview::showFile(). An empty path shows nothing.
    void showFile(const std::string &file, std::uint64_t line = 0, const std::optional<TextEncoding> &assumed = {});
    void edit(const std::string &file, std::uint64_t line = 1);
    void find();

    /// Drafts of what was at or below `from` continue under their new names.
    void followRename(const std::string &from, const std::string &to);

    [[nodiscard]] const std::string &file() const { return m_file; }
    [[nodiscard]] bool hasDraftOf(const std::string &file) const;
    [[nodiscard]] std::vector<std::string> drafts() const;

Q_SIGNALS:
    void draftsChanged();
    void draftWanted(const std::string &file);
    void saved();
    void editorClosing();

private:
    void recoverDrafts();
    void addEditor(FileEditor *editor);
    void closeEditor(const std::string &file);
    void showWaitingDrafts();

    FileAccess &m_access;
    std::string m_file;
    std::map<std::string, FileEditor *> m_editors;
    Banner *m_waiting;
    Banner *m_unreadable;
    FilePreview *m_preview;
    QStackedWidget *m_pages;
    Job m_recovering;
};

} // namespace sandpiper

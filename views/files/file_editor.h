#pragma once

#include "core/store/drafts.h"
#include "core/workspace/editable_text.h"
#include "views/code/code_search.h"
#include "views/common/fleet/file_access.h"

namespace sandpiper {

/// A draft of one file. Nothing that happens to the file or the session takes the draft away, and a copy
/// on disk outlasts the program.
class FileEditor : public QWidget
{
    Q_OBJECT

public:
    FileEditor(FileAccess &access, std::string file, std::uint64_t line, TextEncoding assumed);

    /// Resumes a stored draft.
    FileEditor(FileAccess &access, const FileDraft &draft, EditableText original);
    ~FileEditor() override;

    [[nodiscard]] bool hasUnsavedEdits() const { return m_original && m_code->document()->isModified(); }

    /// Reloads the file, unless there are unsaved edits.
    void reload();
    void followRename(std::string file);
    void find() { m_search->open(); }
    [[nodiscard]] const std::string &file() const { return m_file; }

Q_SIGNALS:
    void unsavedChanged();
    void saved();
    void finished();

private:
    struct Saved;

    FileEditor(FileAccess &access, std::string file);

    void showText(const std::string &text);
    void storeDraft();
    void discardDraft();
    void read(std::uint64_t line);
    void save();
    void write(const std::function<Result<Saved>(Files &, const std::string &bytes, const Call &)> &how);
    void takeSaved(Result<Saved> outcome, const QString &text, const std::string &bytes);
    void askToFinish();
    void showStatus();

    FileAccess &m_access;
    std::string m_file;
    TextEncoding m_assumed;                 ///< For a file without a byte order mark.
    std::optional<EditableText> m_original; ///< Says how the draft is to be written.
    std::string m_bytesThere;               ///< What the file held when it was last read or saved.

    ElidedLabel *m_name;
    ElidedLabel *m_facts;
    QPushButton *m_save;
    Banner *m_report;
    CodeView *m_code;
    CodeSearch *m_search;
    StatePane *m_pane;
    Workers &m_workers;
    DraftStore m_drafts;
    bool m_hasStoredDraft = false;
    QTimer m_storing; ///< Runs while the copy on disk is behind.
    Mailbox m_mailbox;
    Job m_reading;
    Job m_saving;
};

} // namespace sandpiper

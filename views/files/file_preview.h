#pragma once

#include "views/code/code_search.h"
#include "views/common/fleet/file_access.h"
#include "views/files/preview_content.h"

namespace sandpiper {

class EncodingChoice;
class MarkdownView;

/// Shows one file, a page at a time: as what it is meant to be where we can, and otherwise as text or bytes.
class FilePreview : public QWidget
{
    Q_OBJECT

public:
    explicit FilePreview(FileAccess &access);

    /// Shows a file. With a line number, it shows the source at that line. Without one, a file that is already shown is
    /// reloaded at the same position.
    void showFile(const std::string &file, std::uint64_t line = 0, const std::optional<TextEncoding> &assumed = {});
    void clear();
    void find();

    [[nodiscard]] const std::string &file() const { return m_file; }

    /// Returns the encoding that is assumed for the file that is shown, until another file is.
    [[nodiscard]] const TextEncoding &encoding() const { return m_assumed; }

Q_SIGNALS:
    void editRequested(std::uint64_t line);

private:
    void read(std::uint64_t line);
    void setEncoding(const TextEncoding &encoding);
    void chooseEncoding();
    void turn(int step);
    void take(Result<PreviewContent> content, std::uint64_t line);
    void showContent();
    void showCode(const QString &text, std::uint64_t firstLine);
    void showTable(const CsvTable &table);
    void showControls();

    FileAccess &m_access;
    std::string m_file;
    TextEncoding m_assumed;
    std::shared_ptr<const PreviewContent> m_content;

    ElidedLabel *m_name;
    ElidedLabel *m_facts;
    EncodingChoice *m_encoding;
    QPushButton *m_source;
    QPushButton *m_edit;
    Banner *m_note;
    CodeView *m_code;
    CodeSearch *m_search;
    MarkdownView *m_markdown;
    QTableView *m_table;
    PictureView *m_picture;
    QStackedWidget *m_forms;
    StatePane *m_pane;
    QWidget *m_pager;
    ElidedLabel *m_place;
    QPushButton *m_previous;
    QPushButton *m_next;
    Job m_reading;
};

} // namespace sandpiper

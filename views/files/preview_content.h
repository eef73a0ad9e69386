#pragma once

#include "core/workspace/data_formats.h"
#include "core/workspace/file_pages.h"
#include "core/workspace/pdf_document.h"
#include "views/common/widgets/picture.h"

#include <variant>

namespace sandpiper {

/// One page of a file, ready to be shown. It is made off the GUI thread.
struct PreviewContent
{
    struct Markdown
    {
        QString text;
    };

    struct Indented
    {
        QString text;
    };

    std::string file;
    FilePage page;
    QString source; ///< The page as text, or in hexadecimal.
    std::variant<std::monostate, Markdown, Indented, CsvTable, Picture> rendered;
    bool hasEscapes = false; ///< See DecodedText.
    std::optional<PdfDocument> pdf;
    int pdfPage = 1;
    QString note; ///< Why it is not rendered, or not in full.

    [[nodiscard]] static Result<PreviewContent> read(Files &files, const std::string &file, std::uint64_t line,
                                                     const TextEncoding &assumed, const Call &call);

    [[nodiscard]] bool hasPage(int step) const;

    /// Reads the page before or after this one or, with a step of zero, rereads this one.
    [[nodiscard]] Result<PreviewContent> turn(Files &files, int step, const TextEncoding &assumed,
                                              const Call &call) const;

    /// Returns text such as "Page 2 of 9" or "Lines 5,001 to 10,000".
    [[nodiscard]] QString placeText() const;
};

} // namespace sandpiper

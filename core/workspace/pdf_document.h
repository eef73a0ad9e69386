#pragma once

#include "core/base/system/disk.h"
#include "core/base/units.h"
#include "core/model/files.h"

namespace sandpiper {

/// A copy of a PDF file, which is only ever parsed by Poppler's programs: each in a process of its own, with limits on
/// memory and time.
class PdfDocument
{
public:
    static constexpr std::uint64_t maxSize = 64 * mebibyte;

    [[nodiscard]] static Result<PdfDocument> fetch(Files &files, const std::string &file, const Call &call);
    [[nodiscard]] static Result<PdfDocument> of(std::string_view bytes, const Call &call);

    [[nodiscard]] int pageCount() const { return m_pageCount; }

    /// Renders a page as a PNG image of a fixed size. Pages count from 1.
    [[nodiscard]] Result<std::string> renderPage(int page, const Call &call) const;

    /// Returns the text of the pages, each under a heading with its number.
    [[nodiscard]] Result<std::string> text(const Call &call) const;

private:
    [[nodiscard]] static Result<PdfDocument> take(const ByteProducer &send, const Call &call);

    std::shared_ptr<ScratchFolder> m_folder;
    int m_pageCount = 0;
};

} // namespace sandpiper

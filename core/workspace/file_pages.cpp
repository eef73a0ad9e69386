#include "core/workspace/file_pages.h"

#include "core/workspace/file_search.h"

namespace sandpiper {
namespace {

/// `window` starts where the page does, and is longer than a page unless the file ends in it.
void cutPage(FilePage &page, std::string_view window)
{
    const size_t maximum = page.encoding ? textPageSize : binaryPageSize;
    PageStart next = page.trail.back();
    size_t length = std::min(window.size(), maximum);
    if (page.encoding) {
        const std::string lineFeed = page.encoding->lineFeed();
        size_t lines = 0;
        size_t afterLastLine = 0;
        for (size_t at = window.find(lineFeed); at < maximum && lines < maxLinesOnAPage;
             at = window.find(lineFeed, at + 1)) {
            if (at % lineFeed.size() == 0) {
                afterLastLine = at + lineFeed.size();
                ++lines;
            }
        }
        next.line += lines;
        if (lines == maxLinesOnAPage || (lines > 0 && window.size() > maximum))
            length = afterLastLine;
        // An endless line is at least not cut inside a character.
        while (lines == 0 && length < window.size() && length > maximum - 3 && page.encoding->name() == "UTF-8"
               && (window[length] & 0xc0) == 0x80)
            --length;
    }
    next.offset += length;
    page.bytes = window.substr(0, length);
    page.next = window.size() > length ? std::optional(next) : std::nullopt;
}

} // namespace

Result<FilePage> readPageWithLine(Files &files, const std::string &file, std::uint64_t line,
                                  const TextEncoding &assumed, const Call &call)
{
    const size_t limit = (line > 1 ? maxFileSearchedSize : 0) + textPageSize + 1;
    std::string head;
    SP_TRY(files.read(file, limit, collectInto(head, limit), call));
    const std::string_view bytes = head;

    FilePage page{assumed.forFile(bytes.substr(0, textPageSize))};
    cutPage(page, bytes);
    while (page.encoding && page.next && page.next->line <= line && line > 1
           && page.next->offset + textPageSize < limit) {
        page.trail.push_back(*page.next);
        cutPage(page, bytes.substr(page.next->offset));
    }
    return page;
}

Result<FilePage> readPage(Files &files, const std::string &file, const std::optional<TextEncoding> &encoding,
                          std::vector<PageStart> trail, const Call &call)
{
    FilePage page{encoding, std::move(trail)};
    std::string window;
    SP_TRY(
        files.readFrom(file, page.trail.back().offset, textPageSize + 1, collectInto(window, textPageSize + 1), call));
    cutPage(page, window);
    return page;
}

} // namespace sandpiper

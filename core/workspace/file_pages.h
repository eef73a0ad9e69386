#pragma once

#include "core/base/formats/text_encoding.h"
#include "core/base/units.h"
#include "core/model/files.h"

namespace sandpiper {

constexpr size_t textPageSize = 256 * kibibyte;
constexpr size_t maxLinesOnAPage = 5000;
constexpr size_t binaryPageSize = 32 * kibibyte;

struct PageStart
{
    std::uint64_t offset = 0;
    std::uint64_t line = 1;

    bool operator==(const PageStart &) const = default;
};

/// A part of a file that is small enough to show. A page of text ends at a line break where it can.
struct FilePage
{
    std::optional<TextEncoding> encoding; ///< Unset if the file is not text.
    std::vector<PageStart> trail = {{}};  ///< Every page from the first, ending with this one.
    std::optional<PageStart> next;
    std::string bytes;

    [[nodiscard]] bool isWholeFile() const { return trail.size() == 1 && !next; }
};

/// Reads the page that has this line, looking no further than a search does.
[[nodiscard]] Result<FilePage> readPageWithLine(Files &files, const std::string &file, std::uint64_t line,
                                                const TextEncoding &assumed, const Call &call);

/// Reads the page at the end of `trail`.
[[nodiscard]] Result<FilePage> readPage(Files &files, const std::string &file,
                                        const std::optional<TextEncoding> &encoding, std::vector<PageStart> trail,
                                        const Call &call);

} // namespace sandpiper

#pragma once

#include "core/base/result.h"

#include <optional>

namespace sandpiper {

struct TextEncoding
{
    std::string name = "UTF-8"; ///< As iconv knows it.
    std::string byteOrderMark;

    /// From the start of a file. Nothing if it is not text. `isWhole` says that it was not cut off.
    [[nodiscard]] static std::optional<TextEncoding> detect(std::string_view head, bool isWhole);

    /// To UTF-8, without the mark. What makes no sense in this encoding becomes U+FFFD.
    [[nodiscard]] std::string decode(std::string_view bytes) const;

    /// From UTF-8, with the mark. Fails, naming it, on a character that this encoding does not have.
    [[nodiscard]] Result<std::string> encode(std::string_view text) const;

    /// How a line feed is written. Its length is the width of a code unit.
    [[nodiscard]] std::string lineFeed() const;

    /// "UTF-8", "UTF-8 with BOM".
    [[nodiscard]] std::string title() const;
};

} // namespace sandpiper

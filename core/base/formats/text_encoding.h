#pragma once

#include "core/base/result.h"

#include <optional>

namespace sandpiper {

/// A file's text in UTF-8.
struct DecodedText
{
    std::string text;

    /// Some bytes were not valid in the encoding, and stand in the text as escapes such as \xe9. Where the file itself
    /// has backslashes in front of such an escape, or of text that looks like one, each of them is doubled.
    bool hasEscapes = false;
};

/// The encoding of a text file. It is never guessed: text is UTF-8 unless the file's byte order mark or the user says
/// otherwise.
class TextEncoding
{
public:
    /// Constructs the UTF-8 encoding.
    TextEncoding() = default;

    /// Takes any name that iconv knows, in any case. An empty name means UTF-8.
    [[nodiscard]] static Result<TextEncoding> named(std::string_view name);

    /// Returns the encoding of a file that starts with `head`: the one that its byte order mark declares, and otherwise
    /// this one. Returns nullopt if the file is binary, which a NUL shows unless characters are wider than a byte.
    [[nodiscard]] std::optional<TextEncoding> forFile(std::string_view head) const;

    /// Decodes bytes to UTF-8, without the byte order mark.
    [[nodiscard]] DecodedText decode(std::string_view bytes) const;

    /// Like decode(), but leaves the file's own backslashes single, so the text cannot be encoded again.
    [[nodiscard]] DecodedText decodeForSearch(std::string_view bytes) const;

    /// The reverse of decode(). It fails, naming the character, if this encoding lacks one that the text has.
    [[nodiscard]] Result<std::string> encode(const DecodedText &decoded) const;

    [[nodiscard]] const std::string &name() const { return m_name; }
    [[nodiscard]] bool hasByteOrderMark() const { return !m_byteOrderMark.empty(); }

    /// Returns the bytes of a line feed. Their number is the width of a code unit.
    [[nodiscard]] std::string lineFeed() const;

    /// Returns a name to show, such as "UTF-8" or "UTF-8 with BOM".
    [[nodiscard]] std::string title() const;

private:
    TextEncoding(std::string name, std::string_view byteOrderMark);

    [[nodiscard]] DecodedText decode(std::string_view bytes, bool isReversible) const;

    std::string m_name = "UTF-8";
    std::string m_byteOrderMark;
};

/// Decodes a file to UTF-8, with escapes for invalid bytes. Returns nullopt if the file is binary.
[[nodiscard]] std::optional<DecodedText> decodeFile(std::string_view bytes, const TextEncoding &assumed = {});

} // namespace sandpiper

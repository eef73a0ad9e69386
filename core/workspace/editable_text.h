#pragma once

#include "core/base/formats/text_encoding.h"
#include "core/base/units.h"
#include "core/model/files.h"

namespace sandpiper {

/// Holds a file as editable text, and can convert the text back to exactly the same bytes.
class EditableText
{
public:
    static constexpr size_t maxSize = mebibyte;
    static constexpr size_t maxLineLength = 20'000;
    static constexpr size_t maxLines = 30'000;

    /// Decodes a file. Refuses one that would not convert back unchanged.
    [[nodiscard]] static Result<EditableText> of(std::string bytes, const TextEncoding &assumed = {});

    [[nodiscard]] const std::string &bytes() const { return m_bytes; }
    [[nodiscard]] const TextEncoding &encoding() const { return m_encoding; }

    /// Returns the text as UTF-8 with line feeds. A carriage return that is not the file's usual line end shows as "␍".
    [[nodiscard]] const std::string &text() const { return m_text; }

    /// See DecodedText.
    [[nodiscard]] bool hasEscapes() const { return m_hasEscapes; }

    /// Encodes an edited text() with the file's encoding and line endings.
    [[nodiscard]] Result<std::string> toBytes(std::string edited) const;

    /// Returns "LF", "CRLF", "CR" or "mixed line ends".
    [[nodiscard]] std::string lineEndName() const;

private:
    std::string m_bytes;
    TextEncoding m_encoding;
    std::string m_text;
    std::string m_lineEnd = "\n";
    bool m_hasStrayReturns = false;
    bool m_hasEscapes = false;
};

/// Describes someone else's change to a file that was being edited.
struct EditConflict
{
    std::optional<std::string> theirs; ///< Unset if the file has been deleted.
};

/// Replaces the file only if it still holds `original`, or is still not there. No host can check and replace in one
/// step, so a write in the moment between the two is not seen.
[[nodiscard]] Result<std::optional<EditConflict>> saveUnlessChanged(Files &files, const std::string &file,
                                                                    const std::optional<std::string> &original,
                                                                    const std::string &edited, const Call &call);

/// Writes a new file beside `file`, named like "notes.mine.txt" and with its mode, and returns its path.
[[nodiscard]] Result<std::string> saveBeside(Files &files, const std::string &file, const std::string &whose,
                                             const std::string &bytes, const Call &call);

} // namespace sandpiper

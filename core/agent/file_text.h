#pragma once

#include "core/base/call.h"
#include "core/base/formats/text_encoding.h"
#include "core/base/units.h"

#include <optional>
#include <vector>

/// Converts files to and from the text that agents read and edit. Errors are worded for a model, so that it can fix its
/// call.
namespace sandpiper {

/// Returns a file's text, or for a PDF the text on its pages. `assumed` is the encoding of a file without a byte order
/// mark.
[[nodiscard]] Result<DecodedText> readableTextOf(const std::string &bytes, const TextEncoding &assumed,
                                                 const Call &call);

/// Lets `change` edit the text, and puts the result back into the file's encoding.
[[nodiscard]] Result<std::string> withTextChanged(const std::string &bytes, const TextEncoding &assumed,
                                                  const std::function<Result<void>(std::string &text)> &change);

/// Splits text at line feeds only. A final line feed does not start another line.
[[nodiscard]] std::vector<std::string_view> linesIn(std::string_view text);

/// Replaces `old` with `with`, and returns the number of replacements. A line feed matches either line ending, and
/// lines keep their own endings.
[[nodiscard]] Result<size_t> replaceText(std::string &text, std::string old, std::string with, bool replacesAll);

/// Describes a replacement for the person who approves it: removed lines follow "-", and added lines follow "+".
[[nodiscard]] std::string describeReplacement(std::string_view old, std::string_view with);

/// Returns the two hexadecimal digits by which an edit proves that it has seen a line.
[[nodiscard]] std::string lineHash(std::string_view line);

struct LineEdit
{
    std::int64_t firstLine = 0; ///< From 1.
    std::string firstHash;
    std::optional<std::int64_t> lastLine;
    std::optional<std::string> lastHash;
    std::string content; ///< If empty, the lines are deleted.
    bool insertsAfter = false;
};

/// Applies the edit and returns a summary, such as "Deleted 2 line(s) at line 7".
[[nodiscard]] Result<std::string> applyLineEdit(std::string &text, const LineEdit &edit);

} // namespace sandpiper

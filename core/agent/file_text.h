#pragma once

#include "core/base/call.h"
#include "core/base/units.h"

#include "core/base/formats/text_encoding.h"
#include <optional>
#include <vector>

/// Files as the text that agents read and edit. Errors are worded for a model that can mend its call.
namespace sandpiper {

/// `assumed` is the encoding of a file without a byte order mark. A PDF gives the text on its pages.
[[nodiscard]] Result<DecodedText> readableTextOf(const std::string &bytes, const TextEncoding &assumed,
                                                 const Call &call);

/// Lets `change` edit the text, and puts the result back into the file's encoding.
[[nodiscard]] Result<std::string> withTextChanged(const std::string &bytes, const TextEncoding &assumed,
                                                  const std::function<Result<void>(std::string &text)> &change);

/// Split at line feeds alone. A final one starts no line.
[[nodiscard]] std::vector<std::string_view> linesIn(std::string_view text);

/// Gives how many it replaced. A line feed stands for either line end, and lines keep the ones that they have.
[[nodiscard]] Result<size_t> replaceText(std::string &text, std::string old, std::string with, bool replacesAll);

/// For a person who is asked about it: the lines that would go after "-", and those that would come after "+".
[[nodiscard]] std::string describeReplacement(std::string_view old, std::string_view with);

/// The two hexadecimal digits by which an edit proves that it has seen a line.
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

/// Gives what it did: "Deleted 2 line(s) at line 7".
[[nodiscard]] Result<std::string> applyLineEdit(std::string &text, const LineEdit &edit);

} // namespace sandpiper

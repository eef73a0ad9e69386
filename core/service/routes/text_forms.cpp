#include "core/service/routes/text_forms.h"

#include "core/agent/file_text.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sandpiper::service {
namespace {

/// Returns the length of the set in brackets that `text` begins with, or all of it if that is never closed.
size_t lengthOfSet(std::string_view text)
{
    size_t at = text.starts_with("[^") ? 2 : 1;
    for (at += text.substr(at).starts_with(']') ? 1 : 0; at < text.size() && text[at] != ']'; ++at) {
        if (text.substr(at).starts_with("[:") && contains(text.substr(at), ":]"))
            at = text.find(":]", at) + 1;
    }
    return std::min(at + 1, text.size());
}

} // namespace

LineWindow LineWindow::askedIn(Fields &body)
{
    return {static_cast<size_t>(body.integer("offset", 0, 0)), static_cast<size_t>(body.integer("limit", 2000, 1))};
}

Result<std::string> LineWindow::of(const std::string &bytes, const Call &call) const
{
    const std::string text = replacedAll(SP_TRY(readableTextOf(bytes, {}, call)).text, "\r\n", "\n");
    const std::vector<std::string_view> lines = linesIn(text);
    if (offset >= lines.size())
        return "[End of file]";
    const size_t end = std::min(offset + limit, lines.size());
    std::string shown = fmt::format("{}", fmt::join(std::span(lines).subspan(offset, end - offset), "\n"));
    if (end < lines.size())
        shown += fmt::format("\n\n[... {} more lines. Use offset={} to read more.]", lines.size() - end, end);
    return shown;
}

std::string fromBasicExpression(std::string_view basic)
{
    std::string pattern;
    for (bool isAtStart = true; !basic.empty();) {
        const char first = basic.front();
        const size_t length = first == '[' ? lengthOfSet(basic) : first == '\\' ? 2 : 1;
        const std::string token(basic.substr(0, length));
        basic.remove_prefix(token.size());
        const bool isAtEnd = basic.empty() || basic.starts_with("\\)") || basic.starts_with("\\|");
        const bool isPlainHere = contains("+?(){}|", token.substr(0, 1)) || (first == '*' && isAtStart)
                                 || (first == '^' && !isAtStart) || (first == '$' && !isAtEnd);
        if (first == '[')
            pattern += replacedAll(token, "\\", "\\\\");
        else if (token == "\\<" || token == "\\>")
            pattern += "\\b";
        else if (token.size() == 2 && contains("+?(){}|", token.substr(1)))
            pattern += token.back();
        else
            pattern += (isPlainHere ? "\\" : "") + token;
        isAtStart = token == "\\(" || token == "\\|" || (isAtStart && first == '^');
    }
    return pattern;
}

} // namespace sandpiper::service

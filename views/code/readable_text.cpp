#include "views/code/readable_text.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <ranges>

namespace sandpiper {

QString readableLine(std::string_view line)
{
    constexpr size_t maxLength = 4000;
    const size_t length = firstBytes(line, maxLength).size();
    QStringList pieces;
    for (const auto piece : line.substr(0, length) | std::views::split('\t'))
        pieces << shown({piece.begin(), piece.end()});
    const QString rest = length < line.size() ? QObject::tr(" … (%1 more bytes)").arg(line.size() - length) : QString();
    return pieces.join('\t') + rest;
}

QString readableLines(std::string_view text)
{
    QStringList lines;
    for (const auto piece : text | std::views::split('\n')) {
        std::string_view line(piece.begin(), piece.end());
        if (line.ends_with('\r'))
            line.remove_suffix(1);
        lines << readableLine(line);
    }
    return lines.join('\n');
}

} // namespace sandpiper

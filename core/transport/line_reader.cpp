#include "core/transport/line_reader.h"

#include "core/base/units.h"

#include <array>

namespace sandpiper {

LineReader::LineReader(ByteSource source, size_t maxLineLength)
    : m_source(std::move(source))
    , m_maxLineLength(maxLineLength)
{}

Result<std::optional<std::string>> LineReader::next(const Call &call)
{
    std::array<char, 32 * kibibyte> buffer;
    size_t end = m_unread.find('\n');
    while (end == std::string::npos) {
        if (m_unread.size() > m_maxLineLength)
            return fail(ErrorKind::TooLarge,
                        "The server sent a line of more than " + formatSize(m_maxLineLength) + ".");
        const size_t count = SP_TRY(m_source(buffer, call));
        if (count == 0)
            return std::nullopt;
        m_unread.append(buffer.data(), count);
        end = m_unread.find('\n', m_unread.size() - count);
    }
    std::string line = m_unread.substr(0, end);
    m_unread.erase(0, end + 1);
    return line;
}

} // namespace sandpiper

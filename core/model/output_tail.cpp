#include "core/model/output_tail.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {

namespace {

std::string_view lastBytes(std::string_view bytes, size_t count)
{
    return bytes.substr(bytes.size() - std::min(count, bytes.size()));
}

/// Cuts at the start of a line, or else of a word, because no pattern knows half a secret.
std::string_view lastLinesWithin(std::string_view text, size_t maxBytes)
{
    if (text.size() <= maxBytes)
        return text;
    text = lastBytes(text, maxBytes);
    const size_t lineEnd = text.substr(0, text.size() - 1).find('\n');
    const size_t cut = lineEnd == std::string_view::npos ? text.find(' ') : lineEnd;
    return cut == std::string_view::npos ? "" : text.substr(cut + 1);
}

} // namespace

ByteSink OutputTail::tap(ByteSink next)
{
    return [this, next = std::move(next)](std::string_view bytes) -> Result<void> {
        {
            const std::scoped_lock lock(m_mutex);
            m_bytes += lastBytes(bytes, 2 * maxBytes);
            m_bytes.erase(0, m_bytes.size() - std::min(m_bytes.size(), 2 * maxBytes));
        }
        return next ? next(bytes) : Result<void>();
    };
}

std::string OutputTail::text() const
{
    const std::scoped_lock lock(m_mutex);
    return m_bytes;
}

std::string maskedEndOf(std::string_view output, size_t maxBytes)
{
    output = lastLinesWithin(output, 2 * maxBytes);
    if (output.find('\0') != std::string_view::npos)
        return {};
    // The heading of a private key may have been cut off, and then only its last line gives it away.
    const size_t edge = output.find("PRIVATE KEY-----");
    if (edge != std::string_view::npos && !contains(output.substr(0, edge), "-----BEGIN"))
        output.remove_prefix(std::min(output.find('\n', edge), output.size()));
    return std::string(lastLinesWithin(maskSecretsByLine(output), maxBytes));
}

} // namespace sandpiper

#include "core/model/bytes.h"

#include "core/base/units.h"

#include <array>
#include <memory>
#include <vector>

namespace sandpiper {

Content Content::of(std::string bytes)
{
    Content content{.size = bytes.size()};
    content.readAt = [bytes = std::move(bytes)](std::uint64_t offset, std::span<char> buffer) -> Result<size_t> {
        return bytes.copy(buffer.data(), buffer.size(), offset);
    };
    return content;
}

ByteSource Content::source() const
{
    return [content = *this, offset = std::uint64_t()](std::span<char> buffer,
                                                       const Call &call) mutable -> Result<size_t> {
        SP_TRY(call.check());
        const size_t wanted = std::min<std::uint64_t>(buffer.size(), content.size - offset);
        if (wanted == 0)
            return 0;
        const size_t count = SP_TRY(content.readAt(offset, buffer.first(wanted)));
        if (count == 0)
            return fail(ErrorKind::Failed, "The file became shorter while it was being sent.");
        offset += count;
        call.report(offset);
        return count;
    };
}

Result<std::string> Content::bytes() const
{
    std::string all(size, '\0');
    const ByteSource next = source();
    for (std::span<char> room = all; !room.empty();)
        room = room.subspan(SP_TRY(next(room, {})));
    return all;
}

ByteSink collectInto(std::string &bytes, size_t limit)
{
    return [&bytes, limit](std::string_view more) -> Result<void> {
        const size_t room = limit - bytes.size();
        bytes.append(more.substr(0, room));
        if (more.size() > room)
            return fail(ErrorKind::TooLarge, "The answer is larger than the limit of " + formatSize(limit) + ".");
        return {};
    };
}

ByteSink sliceInto(ByteSink sink, std::uint64_t offset, std::uint64_t limit)
{
    return [sink = std::move(sink), offset, limit](std::string_view bytes) mutable {
        const size_t dropped = std::min<std::uint64_t>(offset, bytes.size());
        bytes = bytes.substr(dropped, limit);
        offset -= dropped;
        limit -= bytes.size();
        return bytes.empty() ? Result<void>() : sink(bytes);
    };
}

size_t moveInto(std::span<char> buffer, std::string &bytes)
{
    const size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.erase(0, count);
    return count;
}

Result<void> pump(const ByteSource &source, const ByteSink &sink, const Call &call, std::uint64_t limit)
{
    // It is not cleared, so that a stream which stays quiet takes almost no memory.
    constexpr std::uint64_t size = 64 * kibibyte;
    const auto buffer = std::make_unique_for_overwrite<std::array<char, size>>();
    while (limit > 0) {
        const size_t count = SP_TRY(source({buffer->data(), std::min(size, limit)}, call));
        if (count == 0)
            break;
        SP_TRY(sink({buffer->data(), count}));
        limit -= count;
    }
    return {};
}

ByteSink TruncatingSink::sink()
{
    return [this](std::string_view more) -> Result<void> {
        isTruncated = isTruncated || more.size() > limit - bytes.size();
        bytes.append(more.substr(0, limit - bytes.size()));
        return {};
    };
}

} // namespace sandpiper

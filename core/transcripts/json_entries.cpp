#include "core/transcripts/json_entries.h"

#include "core/base/text.h"

#include <algorithm>
#include <climits>

namespace sandpiper::transcripts {

std::string textOf(JsonView content)
{
    std::vector<std::string> texts;
    for (const JsonView part : content.isList() ? content.items() : std::vector{content}) {
        if (std::string text = part.isText() ? part.text() : part["text"].text(); !text.empty())
            texts.push_back(std::move(text));
    }
    return joined(texts, "\n");
}

std::string targetIn(JsonView arguments)
{
    for (const char *key : {"file_path", "filePath", "notebook_path", "absolute_path", "pattern", "url", "query",
                            "path", "dir_path", "description"}) {
        if (arguments[key].isText())
            return arguments[key].text();
    }
    return {};
}

std::optional<int> numberAfter(std::string_view label, std::string_view text)
{
    const size_t place = text.find(label);
    if (place == std::string_view::npos)
        return std::nullopt;
    text.remove_prefix(place + label.size());
    return parseInteger<int>(text.substr(0, text.find_first_not_of("-0123456789")));
}

Timestamp timeOf(JsonView time)
{
    if (time.isText())
        return parseTimestamp(time.text()).value_or(Timestamp());
    const std::int64_t milliseconds = time.integer().value_or(0);
    return fromEpochSeconds(milliseconds / 1000) ? fromEpochMilliseconds(milliseconds) : Timestamp();
}

std::int64_t sumOfCounts(std::initializer_list<JsonView> counts)
{
    std::int64_t sum = 0;
    for (const JsonView count : counts)
        sum += std::clamp<std::int64_t>(count.integer().value_or(0), 0, INT_MAX);
    return sum;
}

} // namespace sandpiper::transcripts

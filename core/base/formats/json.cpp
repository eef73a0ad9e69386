#include "core/base/formats/json.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace sandpiper {
namespace {

constexpr int maxJsonDepth = 64;

bool nestsTooDeeply(std::string_view text)
{
    int depth = 0;
    bool inString = false;
    for (size_t at = 0; at < text.size() && depth <= maxJsonDepth; ++at) {
        const char c = text[at];
        if (c == '"')
            inString = !inString;
        else if (inString)
            at += c == '\\' ? 1 : 0;
        else if (c == '[' || c == '{')
            ++depth;
        else if (c == ']' || c == '}')
            --depth;
    }
    return depth > maxJsonDepth;
}

/// Names what other dialects allow and JSON does not, given where the parser gave up.
std::string_view commonMistakeAt(std::string_view text, size_t place)
{
    const std::string_view rest = text.substr(std::min(place, text.size()));
    if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#'))
        return ": JSON does not allow comments";
    if ((rest.starts_with('}') || rest.starts_with(']')) && trimmed(text.substr(0, place)).ends_with(','))
        return ": JSON does not allow a trailing comma";
    return rest.starts_with('\'') ? ": JSON needs double quotes" : "";
}

/// Reads valid JSON only to find the first key that an object has twice.
class DuplicateKeyFinder final : public nlohmann::json_sax<Json>
{
public:
    std::optional<std::string> duplicate;

    bool key(std::string &name) override
    {
        if (!m_keys.back().insert(name).second)
            duplicate = name;
        return !duplicate;
    }

    bool start_object(size_t) override
    {
        m_keys.emplace_back();
        return true;
    }

    bool end_object() override
    {
        m_keys.pop_back();
        return true;
    }

    bool null() override { return true; }
    bool boolean(bool) override { return true; }
    bool number_integer(number_integer_t) override { return true; }
    bool number_unsigned(number_unsigned_t) override { return true; }
    bool number_float(number_float_t, const std::string &) override { return true; }
    bool string(std::string &) override { return true; }
    bool binary(binary_t &) override { return true; }
    bool start_array(size_t) override { return true; }
    bool end_array() override { return true; }
    bool parse_error(size_t, const std::string &, const Json::exception &) override { return false; }

private:
    std::vector<std::set<std::string>> m_keys; ///< Of each object that is open.
};

} // namespace

Result<Json> parseJson(std::string_view text, JsonComments comments)
{
    const auto malformed = [](std::string why) {
        return fail(ErrorKind::Malformed, "The data is not valid JSON.", std::move(why));
    };
    // The library would take it for the end, and pass whatever follows.
    if (text.find('\0') != std::string_view::npos)
        return malformed("it holds a NUL byte");
    if (nestsTooDeeply(text))
        return malformed(fmt::format("nested more than {} levels deep", maxJsonDepth));
    try {
        return Json::parse(text, nullptr, true, comments == JsonComments::Skipped);
    } catch (const Json::parse_error &error) {
        const std::string_view before = text.substr(0, error.byte - 1);
        const size_t column = before.size() - before.rfind('\n');
        return malformed(fmt::format("at line {}, column {}{}", std::ranges::count(before, '\n') + 1, column,
                                     commonMistakeAt(text, before.size())));
    } catch (const Json::exception &) {
        return malformed("a number is out of range");
    }
}

Result<Json> parseJsonStrictly(std::string_view text)
{
    Json document = SP_TRY(parseJson(text));
    DuplicateKeyFinder finder;
    Json::sax_parse(text, &finder);
    if (finder.duplicate)
        return fail(ErrorKind::Malformed, "The data is not valid JSON.",
                    fmt::format("the key “{}” is given twice", printable(shortened(*finder.duplicate, 100))));
    return document;
}

std::string toJsonText(const Json &value, int indent)
{
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json orNull(const std::string &text)
{
    return text.empty() ? Json() : Json(text);
}

Json objectAmid(std::string_view text)
{
    const size_t start = std::min(text.find('{'), text.size());
    return parseJson(text.substr(start, text.rfind('}') + 1 - start)).value_or(Json());
}

JsonView JsonView::operator[](std::string_view key) const
{
    static const Json absent;
    const auto found = m_value->find(key);
    return found == m_value->end() ? absent : *found;
}

bool JsonView::isTrue() const
{
    return m_value->is_boolean() && m_value->get<bool>();
}

std::string JsonView::text() const
{
    return m_value->is_string() ? m_value->get<std::string>() : std::string();
}

std::optional<std::int64_t> JsonView::integer() const
{
    if (!m_value->is_number_integer())
        return std::nullopt;
    return m_value->get<std::int64_t>();
}

std::optional<std::uint64_t> JsonView::positive() const
{
    const std::int64_t value = integer().value_or(0);
    return value > 0 ? std::optional<std::uint64_t>(value) : std::nullopt;
}

std::optional<double> JsonView::number() const
{
    return m_value->is_number() ? std::optional(m_value->get<double>()) : std::nullopt;
}

std::vector<JsonView> JsonView::items() const
{
    if (!m_value->is_array())
        return {};
    return {m_value->begin(), m_value->end()};
}

std::vector<std::string> JsonView::texts() const
{
    std::vector<std::string> all;
    for (const JsonView item : items())
        all.push_back(item.text());
    return all;
}

std::map<std::string, std::string> JsonView::textMap() const
{
    std::map<std::string, std::string> all;
    if (m_value->is_object()) {
        for (const auto &[key, value] : m_value->items())
            all.emplace(key, JsonView(value).text());
    }
    return all;
}

} // namespace sandpiper

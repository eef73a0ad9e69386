#pragma once

// The JSON library is slow to compile: include this from source files only.

#include "core/base/result.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace sandpiper {

using Json = nlohmann::json;

enum class JsonComments { Refused, Skipped };

/// Parses at most 64 levels of nesting. The error's detail says where the text went wrong, but never quotes it.
[[nodiscard]] Result<Json> parseJson(std::string_view text, JsonComments comments = JsonComments::Refused);

/// Parses JSON that a person wrote. It also refuses a key that one object has twice, of which the later would win
/// unseen, and the error's detail names that key.
[[nodiscard]] Result<Json> parseJsonStrictly(std::string_view text);

/// Serialises JSON, replacing any bytes that are not UTF-8.
[[nodiscard]] std::string toJsonText(const Json &value, int indent = -1);

template <typename T>
[[nodiscard]] Json orNull(const std::optional<T> &value)
{
    return value ? Json(*value) : Json();
}

/// Returns `text` as a JSON string, or null if it is empty.
[[nodiscard]] Json orNull(const std::string &text);

/// Extracts the JSON object from an error response, which may be wrapped in the chunks of a failed upgrade. Returns
/// null if there is none.
[[nodiscard]] Json objectAmid(std::string_view text);

/// Reads JSON from another program leniently: whatever is missing or of the wrong type is simply absent.
class JsonView
{
public:
    JsonView(const Json &value) // Implicit, so that a Json can be passed wherever it is only read.
        : m_value(&value)
    {}
    JsonView(Json &&) = delete;

    [[nodiscard]] JsonView operator[](std::string_view key) const;

    [[nodiscard]] Json copy() const { return *m_value; }
    [[nodiscard]] bool isNull() const { return m_value->is_null(); }
    [[nodiscard]] bool isTrue() const;
    [[nodiscard]] bool isList() const { return m_value->is_array(); }
    [[nodiscard]] bool isText() const { return m_value->is_string(); }
    [[nodiscard]] bool has(std::string_view key) const { return m_value->contains(key); }
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::optional<std::int64_t> integer() const;
    [[nodiscard]] std::optional<std::uint64_t> positive() const; ///< Hosts write "none" as zero, -1 or null.
    [[nodiscard]] std::optional<double> number() const;
    [[nodiscard]] std::vector<JsonView> items() const;
    [[nodiscard]] std::vector<std::string> texts() const;
    [[nodiscard]] std::map<std::string, std::string> textMap() const;

private:
    const Json *m_value;
};

} // namespace sandpiper

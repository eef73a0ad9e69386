#include "core/policy/policy_json.h"

#include "core/base/units.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

/// Formats a size for an engine, which accepts no fractions and no unit above "g".
std::string engineSize(std::uint64_t bytes)
{
    for (const auto &[factor, letter] : {std::pair(gibibyte, 'g'), {mebibyte, 'm'}, {kibibyte, 'k'}}) {
        if (bytes % factor == 0)
            return fmt::format("{}{}", bytes / factor, letter);
    }
    return std::to_string(bytes);
}

Json policyValueToJson(const PolicyValue &value, const PolicyField &field)
{
    if (const auto *text = std::get_if<std::string>(&value))
        return *text;
    const double *number = std::get_if<double>(&value);
    if (!number)
        return nullptr;
    if (field.kind == PolicyKind::Cpus)
        return *number;
    const auto whole = static_cast<std::uint64_t>(*number);
    const bool isForEngine = field.kind == PolicyKind::Size && !field.name.ends_with("_bytes");
    return isForEngine ? Json(engineSize(whole)) : Json(whole);
}

} // namespace

Json storedPolicyValue(const PolicyValue &value)
{
    if (const double *number = std::get_if<double>(&value))
        return *number;
    const auto *text = std::get_if<std::string>(&value);
    return text ? Json(*text) : Json();
}

Json policyToJson(const PolicyValues &values)
{
    Json body = Json::object();
    for (const auto &[text, value] : values) {
        if (const Result<PolicyKey> key = PolicyKey::parse(text)) {
            Json &owner = key->runtime.empty() ? body : body["runtimes"][key->runtime];
            owner[std::string(key->field->name)] = policyValueToJson(value, *key->field);
        }
    }
    return body;
}

PolicyValue policyValueIn(JsonView reported, const PolicyField &field)
{
    // Beyond this a number could not be turned into a time or a size.
    constexpr double maxSize = 9e15;
    if (const std::optional<double> number = reported.number())
        return std::clamp(*number, 0.0, maxSize);
    const std::string text = reported.text();
    if (const Result<std::uint64_t> bytes = parseSize(text); bytes && field.kind == PolicyKind::Size)
        return static_cast<double>(*bytes);
    return text.empty() ? PolicyValue() : text;
}

} // namespace sandpiper

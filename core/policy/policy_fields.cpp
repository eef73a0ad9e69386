#include "core/policy/policy_fields.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/sessions/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace sandpiper {
namespace {

using enum PolicyKind;

constexpr double tenYears = 3650 * 86400.0;
constexpr double pebibyte = 1024.0 * 1024 * gibibyte;
constexpr std::string_view runtimePrefix = "runtimes.";
constexpr std::string_view followsService = "Same as the service";

// An engine refuses a container outside the bounds on memory, CPUs and shares, and the service does not check them.
constexpr auto allPolicyFields = std::to_array<PolicyField>({
    {"max_sessions", "Capacity", "Running sandboxes", Count, "No limit", 1, 1e9, ""},
    {"max_open_sessions", "Capacity", "Open sessions", Count, "No limit", 1, 1e9, "running and hibernated together"},
    {"max_sessions_per_tenant", "Capacity", "Per tenant", Count, "No limit", 1, 1e9, "open sessions"},
    {"default_runtime", "Each sandbox", "Default runtime", RuntimeAlias, "", 0, 0, "used when a client names none"},
    {"mem_limit", "Each sandbox", "Memory", Size, "No limit", ResourceLimits::minMemory, pebibyte, "", true},
    {"memswap_limit", "Each sandbox", "Memory and swap", Size, "No swap", ResourceLimits::minMemory, pebibyte,
     "together", true},
    {"cpus", "Each sandbox", "CPUs", Cpus, "No limit", 0.01, 4096, "", true},
    {"cpu_shares", "Each sandbox", "CPU weight", Count, "Usual", 2, 262144, "1024 is the default", true},
    {"pids_limit", "Each sandbox", "Processes", Count, "No limit", 16, ResourceLimits::maxProcesses,
     "threads count too", true},
    {"tmpfs_size", "Each sandbox", "Scratch space", Size, "None", mebibyte, pebibyte, "/tmp, in memory"},
    {"max_read_bytes", "Each sandbox", "Largest file read", Size, "", kibibyte, pebibyte,
     "the service loads it into memory"},
    {"evict_idle_after", "Lifetimes", "Hibernate after", Duration, "Never", 0, tenYears, "only when a slot is needed"},
    {"idle_timeout", "Lifetimes", "Close when idle", Duration, "", 1, tenYears, "running or hibernated"},
    {"execute_timeout", "Lifetimes", "Command timeout", Duration, "", 1, tenYears, ""},
    {"workspace_ttl", "Lifetimes", "Keep workspaces", Duration, "Forever", 0, tenYears,
     "of closed sessions, from their last start"},
    {"container_ttl", "Lifetimes", "Keep containers", Duration, "Forever", 0, tenYears, "once stopped"},
});

const PolicyField *policyFieldNamed(std::string_view name)
{
    const auto *const found = std::ranges::find(allPolicyFields, name, &PolicyField::name);
    return found == allPolicyFields.end() ? nullptr : found;
}

/// Formats a value in the largest unit of which it is a whole or a half number.
std::string inWholeUnits(double value, std::initializer_list<std::pair<double, std::string_view>> largestFirst)
{
    for (const auto &[factor, name] : largestFirst) {
        if (value >= factor && std::fmod(value, factor / 2) == 0)
            return fmt::format("{} {}", value / factor, name);
    }
    return fmt::format("{} {}", value, std::prev(largestFirst.end())->second);
}

Result<double> readPolicyNumber(PolicyKind kind, std::string_view text)
{
    if (kind == Size) {
        // "1.3g" is no whole number of anything, and would be shown in bytes.
        const std::uint64_t bytes = SP_TRY(parseSize(text));
        const bool isRagged = contains(text, ".") && bytes > 16 * mebibyte && bytes % kibibyte != 0;
        return static_cast<double>(isRagged ? bytes / mebibyte * mebibyte : bytes);
    }
    if (kind == Duration)
        return std::chrono::duration<double>(SP_TRY(parseDuration(text))).count();
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error == std::errc() && end == text.end() && std::isfinite(number))
        return number;
    return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a number.", {},
                kind == Cpus ? "Write it like 2 or 0.5." : "Write it like 200.");
}

bool isOneOf(const std::string &word, std::initializer_list<std::string_view> words)
{
    return std::ranges::count(words, word) > 0;
}

} // namespace

std::span<const PolicyField> policyFields()
{
    return allPolicyFields;
}

Result<PolicyKey> PolicyKey::parse(std::string_view text)
{
    text = trimmed(text);
    // An alias may have dots in it, as python3.12 has.
    const size_t lastDot = text.rfind('.');
    const bool ofRuntime = lowercase(text).starts_with(runtimePrefix) && lastDot > runtimePrefix.size();
    const std::string name = replacedAll(lowercase(ofRuntime ? text.substr(lastDot + 1) : text), "-", "_");
    PolicyKey key{policyFieldNamed(name)};
    if (ofRuntime)
        key.runtime = text.substr(runtimePrefix.size(), lastDot - runtimePrefix.size());
    if (key.field && (!ofRuntime || key.field->perRuntime))
        return key;

    std::vector<std::string> names;
    for (const PolicyField &field : allPolicyFields) {
        if (!ofRuntime || field.perRuntime)
            names.emplace_back(field.name);
    }
    return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a setting that a running service can change.", {},
                (ofRuntime ? "A runtime's settings are " : "The settings are ") + joined(names, ", ") + ".");
}

std::string PolicyKey::text() const
{
    return runtime.empty() ? std::string(field->name) : fmt::format("{}{}.{}", runtimePrefix, runtime, field->name);
}

std::string PolicyKey::label() const
{
    return runtime.empty() ? std::string(field->label) : fmt::format("{} ({})", field->label, printable(runtime));
}

Result<PolicyValue> PolicyKey::read(std::string_view typed) const
{
    // Text copied from a web page has no-break spaces.
    const std::string text(trimmed(replacedAll(std::string(typed), "\u00a0", " ")));
    const std::string word = lowercase(text);
    const bool saysUnlimited = isOneOf(word, {"no limit", "no-limit", "unlimited"});
    const bool saysUnset = saysUnlimited || isOneOf(word, {"none", "off", "never", "forever", lowercase(field->unset)});
    if (saysUnlimited && isOneOf(std::string(field->unset), {"No swap", "None"}))
        return fail(ErrorKind::Invalid, "This cannot be unlimited.", {},
                    fmt::format("Give a size, or write “{}”.", lowercase(field->unset)));
    if (!runtime.empty() && isOneOf(word, {"", "null", "inherit", lowercase(followsService)}))
        return PolicyValue();
    if (text.empty())
        return fail(ErrorKind::Invalid, "A value is needed.", {},
                    field->unset.empty() ? "" : fmt::format("For none, write “{}”.", lowercase(field->unset)));
    if (!runtime.empty() && saysUnset)
        return fail(ErrorKind::Invalid, "A runtime either has its own limit or uses the service's limit.", {},
                    "Leave it empty to use the service's limit.");

    PolicyValue value;
    if (field->kind == RuntimeAlias)
        value = text;
    else if (!saysUnset && word != "null")
        value = SP_TRY(readPolicyNumber(field->kind, text));
    SP_TRY(check(value));
    return value;
}

Result<void> PolicyKey::check(const PolicyValue &value) const
{
    const double *number = std::get_if<double>(&value);
    if (value == PolicyValue() && runtime.empty() && field->unset.empty())
        return fail(ErrorKind::Invalid, "This cannot be turned off: the service would stop working.");
    if (std::holds_alternative<std::string>(value) && field->kind != RuntimeAlias)
        return fail(ErrorKind::Invalid, "“" + printable(write(value)) + "” is not a value that an engine accepts.");
    if (number && *number < field->minimum)
        return fail(ErrorKind::Invalid,
                    fmt::format("{} is too little: the minimum is {}.", write(value), write(field->minimum)));
    if (number && *number > field->maximum)
        return fail(ErrorKind::Invalid, fmt::format("That is too much: the maximum is {}.", write(field->maximum)));
    if (number && field->kind != Cpus && *number != std::floor(*number))
        return fail(ErrorKind::Invalid,
                    field->kind == Duration ? "It must be a whole number of seconds." : "It must be a whole number.");
    return {};
}

std::string PolicyKey::write(const PolicyValue &value) const
{
    if (const auto *text = std::get_if<std::string>(&value))
        return *text;
    const double *number = std::get_if<double>(&value);
    if (!number && field->unset.empty())
        return "Not set";
    if (!number)
        return std::string(runtime.empty() ? field->unset : followsService);
    if (field->kind == Size)
        return inWholeUnits(*number, {{gibibyte, "GiB"}, {mebibyte, "MiB"}, {kibibyte, "KiB"}, {1, "B"}});
    if (field->kind == Duration)
        return inWholeUnits(*number, {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}});
    return fmt::format("{}", *number);
}

PolicyValue PolicyKey::effectiveIn(const PolicyValues &values) const
{
    for (const std::string &key : {text(), std::string(field->name)}) {
        if (const auto found = values.find(key); found != values.end() && found->second != PolicyValue())
            return found->second;
    }
    return {};
}

std::vector<PolicyKey> keysOf(const ServicePolicy &policy)
{
    std::vector<PolicyKey> keys;
    const auto addFor = [&](const std::string &runtime) {
        for (const PolicyField &field : allPolicyFields) {
            if (const PolicyKey key{&field, runtime}; policy.values.contains(key.text()))
                keys.push_back(key);
        }
    };
    addFor({});
    for (const ServiceRuntime &runtime : policy.runtimes)
        addFor(runtime.alias);
    return keys;
}

std::vector<Fact> policyLimitsOf(const PolicyValues &values, const std::string &runtime)
{
    std::vector<Fact> policyLimits;
    for (const PolicyField &field : allPolicyFields) {
        if (field.perRuntime && values.contains(std::string(field.name)))
            policyLimits.push_back(
                {std::string(field.label), PolicyKey{&field}.write(PolicyKey{&field, runtime}.effectiveIn(values))});
    }
    return policyLimits;
}

std::optional<double> policyNumber(const PolicyValues &values, std::string_view name, const std::string &runtime)
{
    const PolicyValue value = PolicyKey{policyFieldNamed(name), runtime}.effectiveIn(values);
    return std::holds_alternative<double>(value) ? std::optional(std::get<double>(value)) : std::nullopt;
}

std::string defaultRuntimeIn(const PolicyValues &values)
{
    const PolicyValue value = PolicyKey{policyFieldNamed("default_runtime")}.effectiveIn(values);
    return std::holds_alternative<std::string>(value) ? std::get<std::string>(value) : std::string();
}

Result<void> assignOnce(PolicyValues &values, const std::string &name, const std::string &text)
{
    const PolicyKey key = SP_TRY(PolicyKey::parse(name));
    const Result<PolicyValue> value = key.read(text);
    if (!value)
        return fail(ErrorKind::Invalid, printable(key.text()) + ": " + value.error().text());
    if (!values.emplace(key.text(), *value).second)
        return fail(ErrorKind::Invalid, printable(key.text()) + " is given twice.");
    return {};
}

} // namespace sandpiper

#include "core/store/alert_thresholds.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

template <typename Value, typename Parse>
Result<void> setThreshold(std::optional<Value> &threshold, std::string_view text, Parse parse)
{
    const std::optional<Value> value = text.empty() ? std::nullopt : std::optional<Value>(SP_TRY(parse(text)));
    if (value == Value())
        return fail(ErrorKind::Invalid, "A threshold must be more than zero.");
    threshold = value;
    return {};
}

std::string exactDuration(Milliseconds time)
{
    return parseDuration(formatDuration(time)) == time
               ? formatDuration(time)
               : fmt::format("{} s", std::chrono::duration<double>(time).count());
}

} // namespace

Result<void> ThresholdRule::set(std::string_view key, std::string_view text)
{
    text = trimmed(text);
    if (key == "cpu")
        return setThreshold(cpuPercent, text, parsePercent);
    if (key == "disk_growth")
        return setThreshold(diskGrowth, text, parseSize);
    if (key == "cpu_for" || key == "approval_wait")
        return setThreshold(key == "cpu_for" ? cpuFor : approvalWait, text, parseDuration);
    return fail(ErrorKind::Invalid, "“" + printable(key) + "” is not a threshold.", {},
                "Use one of " + joined({keys.begin(), keys.end()}, ", ") + ".");
}

std::string ThresholdRule::text(std::string_view key) const
{
    if (key == "cpu")
        return cpuPercent ? fmt::format("{}%", *cpuPercent) : "";
    if (key == "disk_growth" && diskGrowth)
        return parseSize(formatSize(*diskGrowth)) == *diskGrowth ? formatSize(*diskGrowth)
                                                                 : std::to_string(*diskGrowth);
    const std::optional<Milliseconds> time = key == "cpu_for"         ? cpuFor
                                             : key == "approval_wait" ? approvalWait
                                                                      : std::nullopt;
    return time ? exactDuration(*time) : "";
}

ThresholdRule ThresholdRule::of(const AlertThresholds &thresholds)
{
    return {{}, {}, thresholds.cpuPercent, thresholds.cpuFor, thresholds.diskGrowth, thresholds.approvalWait};
}

AlertThresholds thresholdsFor(std::span<const ThresholdRule> rules, const std::string &host, const std::string &tenant)
{
    AlertThresholds chosen;
    if (rules.empty())
        return chosen;
    for (const ThresholdRule &rule : {ruleFor(rules, {}, {}), ruleFor(rules, host, {}),
                                      ruleFor(rules, tenant.empty() ? host : "", tenant), ruleFor(rules, host, tenant)})
        chosen = {rule.cpuPercent.value_or(chosen.cpuPercent), rule.cpuFor.value_or(chosen.cpuFor),
                  rule.diskGrowth.value_or(chosen.diskGrowth), rule.approvalWait.value_or(chosen.approvalWait)};
    return chosen;
}

ThresholdRule ruleFor(std::span<const ThresholdRule> rules, const std::string &host, const std::string &tenant)
{
    const auto found =
        std::ranges::find_if(rules, [&](const ThresholdRule &one) { return one.host == host && one.tenant == tenant; });
    return found == rules.end() ? ThresholdRule{host, tenant} : *found;
}

void putRule(std::vector<ThresholdRule> &rules, ThresholdRule rule)
{
    std::erase_if(rules,
                  [&rule](const ThresholdRule &one) { return one.host == rule.host && one.tenant == rule.tenant; });
    if (!rule.isEmpty())
        rules.push_back(std::move(rule));
    std::ranges::sort(rules, {}, [](const ThresholdRule &one) { return std::tie(one.host, one.tenant); });
}

} // namespace sandpiper

#include "core/policy/policy_drift.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace sandpiper {

PolicyDrift PolicyDrift::between(const PolicyValues &intended, const std::map<std::string, std::string> &intendedFixed,
                                 const ServicePolicy &policy)
{
    PolicyDrift drift;
    for (const PolicyKey &key : keysOf(policy)) {
        const auto wanted = intended.find(key.text());
        if (wanted == intended.end() || key.effectiveIn(intended) == key.effectiveIn(policy.values))
            continue;
        // A runtime that follows the service on both sides has no difference of its own.
        if (const PolicyValue &present = policy.values.at(key.text()); present != wanted->second)
            drift.changes.push_back({key, wanted->second, present});
    }
    for (const Fact &setting : policy.fixed) {
        if (const auto wanted = intendedFixed.find(setting.name);
            wanted != intendedFixed.end() && wanted->second != setting.value)
            drift.fixed.push_back(setting.name + ": " + printable(wanted->second) + " → " + printable(setting.value));
    }
    return drift;
}

std::string PolicyDrift::text() const
{
    std::vector<std::string> parts = fixed;
    if (!changes.empty())
        parts.insert(parts.begin(), describeChanges(changes));
    return joined(parts, "; ");
}

PolicyValues PolicyDrift::undoing() const
{
    PolicyValues values;
    for (const PolicyChange &change : changes)
        values[change.key.text()] = change.before;
    return values;
}

bool ComparedSetting::differs() const
{
    return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
}

std::vector<ComparedSetting> comparePolicies(const std::vector<ServicePolicy> &policies)
{
    std::vector<ComparedSetting> settings;
    const auto valuesOf = [&](const std::string &key, const std::string &label) -> std::vector<std::string> & {
        const auto known =
            std::ranges::find_if(settings, [&](const auto &one) { return one.key == key && one.label == label; });
        return known != settings.end()
                   ? known->values
                   : settings.emplace_back(ComparedSetting{key, label, std::vector<std::string>(policies.size())})
                         .values;
    };
    for (size_t place = 0; place < policies.size(); ++place) {
        for (const PolicyKey &key : keysOf(policies[place]))
            valuesOf(key.text(), key.label())[place] =
                PolicyKey{key.field}.write(key.effectiveIn(policies[place].values));
        for (const Fact &setting : policies[place].fixed)
            valuesOf({}, setting.name)[place] = setting.value;
    }
    return settings;
}

std::vector<std::string> previewOf(const std::vector<std::pair<std::string, PolicyReview>> &reviews)
{
    // Changes come first, then warnings, then effects.
    std::array<std::vector<std::pair<std::string, std::vector<std::string>>>, 3> parts;
    for (const auto &[host, review] : reviews) {
        const auto add = [&, &name = host](size_t part, const std::string &line) {
            auto &lines = parts.at(part);
            const auto known = std::ranges::find_if(lines, [&line](const auto &one) { return one.first == line; });
            (known == lines.end() ? lines.emplace_back(line, std::vector<std::string>()) : *known)
                .second.push_back(name);
        };
        if (review.changes.empty()) {
            add(0, "The policy already has these values.");
            continue;
        }
        for (const PolicyChange &change : review.changes)
            add(0, change.text());
        for (const std::vector<std::string> &warnings : {review.warnings, review.losses}) {
            for (const std::string &warning : warnings)
                add(1, "Warning: " + warning);
        }
        for (const std::string &effect : review.effects)
            add(2, effect);
    }

    std::vector<std::string> preview;
    for (const auto &[line, hosts] : parts | std::views::join)
        preview.push_back(reviews.size() > 1 ? joined(hosts, ", ") + ": " + line : line);
    return preview;
}

} // namespace sandpiper

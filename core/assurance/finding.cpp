#include "core/assurance/finding.h"

#include "core/base/formats/json.h"
#include "core/base/text.h"

#include <algorithm>

namespace sandpiper {

std::string_view nameOf(Finding::Outcome outcome)
{
    constexpr std::array names = {"fail", "not_checked", "pass", "not_applicable"};
    return names.at(outcome);
}

Finding::Outcome worstOf(const std::vector<Finding> &findings)
{
    Finding::Outcome worst = Finding::Pass;
    for (const Finding &finding : findings)
        worst = std::min(worst, finding.outcome);
    return worst;
}

bool isContained(const std::vector<Finding> &findings)
{
    return worstOf(findings) == Finding::Pass;
}

std::string tallyOf(const std::vector<Finding> &findings)
{
    std::vector<std::string> parts;
    for (const auto &[outcome, words] :
         {std::pair(Finding::Fail, " failed"), {Finding::NotChecked, " not checked"}, {Finding::Pass, " passed"}}) {
        if (const auto count = std::ranges::count(findings, outcome, &Finding::outcome); count > 0)
            parts.push_back(std::to_string(count) + words);
    }
    return joined(parts, ", ");
}

std::string findingsAsJson(const std::vector<Finding> &findings)
{
    Json array = Json::array();
    for (const Finding &finding : findings)
        array.push_back({{"property", finding.property},
                         {"outcome", nameOf(finding.outcome)},
                         {"evidence", finding.evidence},
                         {"remedy", orNull(finding.remedy)}});
    return toJsonText(array, 2) + "\n";
}

} // namespace sandpiper

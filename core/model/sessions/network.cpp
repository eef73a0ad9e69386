#include "core/model/sessions/network.h"

#include <algorithm>
#include <array>

namespace sandpiper {

std::string_view nameOf(NetworkRule::Source source)
{
    static constexpr std::array names = {"creation", "project", "session"};
    return names.at(source);
}

NetworkRules NetworkRules::of(const NetworkAccess &access)
{
    NetworkRules initial{access.kind};
    for (const std::string &place : access.allowlist)
        initial.add({place});
    return initial;
}

void NetworkRules::add(NetworkRule rule)
{
    if (const auto earlier = std::ranges::find(rules, rule.place, &NetworkRule::place); earlier != rules.end()) {
        if (earlier->allows == rule.allows)
            rule.source = earlier->source;
        rules.erase(earlier);
    }
    rules.push_back(std::move(rule));
}

std::vector<std::string> NetworkRules::allowedPlaces() const
{
    std::vector<std::string> places;
    for (const NetworkRule &rule : rules) {
        if (rule.allows)
            places.push_back(rule.place);
    }
    return places;
}

std::string NetworkRules::text() const
{
    static constexpr std::array summaries = {"None, not even this computer's loopback", "Only its allowlist",
                                             "Its allowlist, and you are asked about other places",
                                             "The internet, through a proxy; no private address"};
    return isCut ? "Cut: every connection is refused" : summaries.at(kind);
}

std::string BrokeredKey::urlInside() const
{
    return "http://127.0.0.1:" + std::to_string(NetworkRules::gatewayPort) + std::string(pathPrefix) + name;
}

std::string NetworkChange::text() const
{
    if (kind == Cut || kind == Restore)
        return kind == Cut ? "Cut the network" : "Restore the network";
    return (kind == Allow ? "Allow connections to " : "Deny connections to ") + place
           + (forProject ? ", for its project" : "");
}

} // namespace sandpiper

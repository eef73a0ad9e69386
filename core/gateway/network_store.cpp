#include "core/gateway/network_store.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"
#include "core/policy/allowlist.h"

namespace sandpiper::gateway {
namespace {

constexpr int networkVersion = 1;

std::vector<NetworkRule> rulesIn(JsonView stored, NetworkRule::Source source)
{
    std::vector<NetworkRule> rules;
    for (const JsonView rule : stored["rules"].items())
        rules.push_back({rule["place"].text(), rule["allows"].isTrue(), source});
    return rules;
}

/// Replaces the stored rule for a place with a new last one, or with none.
Result<void> replaceRule(Json &stored, const std::string &place, std::optional<bool> allows)
{
    Json rules = Json::array();
    for (const JsonView rule : JsonView(stored)["rules"].items()) {
        if (rule["place"].text() != place)
            rules.push_back(rule.copy());
    }
    if (allows)
        rules.push_back({{"place", place}, {"allows", *allows}});
    if (rules.size() > NetworkStore::maxPlaces)
        return fail(ErrorKind::TooLarge, "The list already has " + counted(NetworkStore::maxPlaces, "place") + ".", {},
                    "An entry such as *.example.com covers many names at once.");
    stored["rules"] = std::move(rules);
    return {};
}

/// A private place is allowed by its address, and this is the one name that always has the same address.
Result<std::string> placeTyped(std::string_view text)
{
    Result<Destination> destination = Destination::parse(trimmed(text));
    if (!destination || destination->host != "localhost")
        return parseAllowlistEntry(trimmed(text));
    destination->host = "127.0.0.1";
    return destination->text();
}

} // namespace

std::string privateFolderOf(const std::string &folder)
{
    return folder + ".private";
}

NetworkStore::NetworkStore(const Settings &settings)
    : m_initial(NetworkRules::of(settings.access))
    , m_file(privateFolderOf(settings.folder) + "/network.json")
{
    // An answer stands in for a question, so it never widens a sandbox that would not have asked.
    if (settings.access.kind != NetworkAccess::Ask || settings.project.empty())
        return;
    m_initial.project = settings.project;
    m_projectFile = settings.dataFolder + "/projects/" + fingerprint(settings.project) + "/network.json";
}

Result<NetworkRules> NetworkStore::load() const
{
    NetworkRules network = m_initial;
    if (!m_projectFile.empty()) {
        const Json shared = SP_TRY(readDocumentIfAny(m_projectFile, networkVersion));
        for (const NetworkRule &rule : rulesIn(shared, NetworkRule::Project))
            network.add(rule);
    }
    const Json own = SP_TRY(readDocumentIfAny(m_file, networkVersion));
    for (const NetworkRule &rule : rulesIn(own, NetworkRule::Session))
        network.add(rule);
    network.isCut = JsonView(own)["cut"].isTrue();
    return network;
}

Result<void> NetworkStore::save(const NetworkChange &change, const Call &call) const
{
    if (change.kind == NetworkChange::Cut || change.kind == NetworkChange::Restore) {
        const auto mark = [&change](Json &stored) -> Result<void> {
            stored["cut"] = change.kind == NetworkChange::Cut;
            return {};
        };
        return editDocument(m_file, networkVersion, mark, call);
    }
    const std::string place = SP_TRY(placeTyped(change.place));
    const bool allows = change.kind == NetworkChange::Allow;
    if (change.forProject)
        SP_TRY(saveForProject({place, allows}, call));
    return editDocument(m_file, networkVersion, [&](Json &stored) { return replaceRule(stored, place, allows); }, call);
}

Result<void> NetworkStore::saveForProject(const NetworkRule &rule, const Call &call) const
{
    if (m_projectFile.empty())
        return fail(ErrorKind::Invalid, "This sandbox shares no list with a project.", {},
                    "Only a sandbox that works in a folder of yours, and asks about unlisted places, does that.");
    const auto update = [&](Json &stored) {
        stored["folder"] = m_initial.project;
        return replaceRule(stored, rule.place, rule.allows ? std::optional(true) : std::nullopt);
    };
    return editDocument(m_projectFile, networkVersion, update, call);
}

} // namespace sandpiper::gateway

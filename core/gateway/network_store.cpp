#include "core/gateway/network_store.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"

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

} // namespace

Result<std::string> parsePlace(std::string_view text)
{
    const Result<Destination> destination = Destination::parse(trimmed(text));
    return destination ? withoutLocalhost(*destination).text() : parseAllowlistEntry(trimmed(text));
}

Destination withoutLocalhost(Destination destination)
{
    if (destination.host == "localhost")
        destination.host = "127.0.0.1";
    return destination;
}

std::string projectFolderOf(const Settings &settings)
{
    // An answer stands in for a question, so it never widens a sandbox that would not have asked.
    if (settings.access.kind != NetworkAccess::Ask || settings.project.empty())
        return {};
    return settings.dataFolder + "/projects/" + fingerprint(settings.project);
}

std::string privateFolderOf(const std::string &folder)
{
    return folder + ".private";
}

NetworkStore::NetworkStore(const Settings &settings)
    : m_initial(NetworkRules::of(settings.access))
    , m_file(privateFolderOf(settings.folder) + "/network.json")
{
    if (const std::string folder = projectFolderOf(settings); !folder.empty()) {
        m_initial.project = settings.project;
        m_projectFile = folder + "/network.json";
    }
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
    const std::string place = SP_TRY(parsePlace(change.place));
    const bool allows = change.kind == NetworkChange::Allow;
    if (change.forProject)
        SP_TRY(saveForProject({place, allows}, call));
    // The session's rules come after the project's. So a denial is repeated there, where nothing can override it, and
    // a permission is not, so that the project can take it back.
    const std::optional<bool> own = change.forProject && allows ? std::nullopt : std::optional(allows);
    return editDocument(m_file, networkVersion, [&](Json &stored) { return replaceRule(stored, place, own); }, call);
}

Result<void> NetworkStore::saveForProject(const NetworkRule &rule, const Call &call) const
{
    if (m_projectFile.empty())
        return fail(ErrorKind::Invalid, "This sandbox shares no list with a project.", {},
                    "Only a sandbox that works in a folder of yours, and asks about unlisted places, does that.");
    const auto update = [&](Json &stored) {
        stored["folder"] = m_initial.project;
        return replaceRule(stored, rule.place, rule.allows);
    };
    return editDocument(m_projectFile, networkVersion, update, call);
}

} // namespace sandpiper::gateway

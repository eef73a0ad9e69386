#include "core/team/shared_setup.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/text.h"
#include "core/store/host_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::team {
namespace {

constexpr int setupVersion = 1;

bool hasSecret(const std::string &text)
{
    return maskSecrets(text) != text;
}

void addWithoutSecrets(SharedSetup &setup, HostConfig host)
{
    if (hasSecret(host.url) || std::ranges::any_of(host.options, [](const auto &option) {
            return !option.first.starts_with("token_") && hasSecret(option.second);
        })) {
        setup.notes.push_back("The host " + printable(host.name)
                              + " is left out, because its settings seem to hold a secret.");
        return;
    }
    if (host.options.erase(token_option::kept) + host.options.erase(token_option::command) > 0)
        setup.notes.push_back("The token of " + printable(host.name)
                              + " is left out. Whoever imports it edits the host to enter their own.");
    setup.hosts.push_back(std::move(host));
}

void addWithoutSecrets(SharedSetup &setup, Profile profile)
{
    std::erase_if(profile.environment, [&](const auto &variable) {
        const bool isSecret = isSecretName(variable.first) || hasSecret(variable.first + "=" + variable.second);
        if (isSecret)
            setup.notes.push_back(
                fmt::format("The variable {} of the profile {} is left out, because it could be a secret.",
                            printable(variable.first), profile.name));
        return isSecret;
    });
    profile.description = maskSecrets(profile.description);
    setup.profiles.push_back(std::move(profile));
}

std::string describeProfile(const Profile &profile)
{
    std::vector<std::string> facts = {"network " + std::string(profile.network.kindName())};
    for (const ProfileMount &mount : profile.mounts)
        facts.push_back((mount.isWritable ? "can change " : "can read ") + mount.source);
    if (!profile.addedCapabilities.empty())
        facts.push_back("adds " + joined(profile.addedCapabilities, ", "));
    return printable("Profile " + profile.name + ": " + joined(facts, ", "));
}

} // namespace

Result<SharedSetup> SharedSetup::of(const Fleet &fleet)
{
    SharedSetup setup;
    const std::string home = fleet.environment().home();
    for (HostConfig host : SP_TRY(SavedHosts(fleet.folders().settings).load())) {
        for (auto &[key, value] : host.options) {
            if (value.starts_with(home + "/"))
                value.replace(0, home.size(), "~");
        }
        if (host.name != localHostName)
            addWithoutSecrets(setup, std::move(host));
    }
    for (const ProfileStore::Entry &entry : fleet.profiles().list()) {
        if (entry.hasFile)
            addWithoutSecrets(setup, SP_TRY(entry.profile));
    }
    return setup;
}

Result<SharedSetup> SharedSetup::read(const std::string &file)
{
    const Json document = SP_TRY(readDocument(file, setupVersion));
    FieldReader top(document, file);
    top.skip("version");
    SharedSetup setup;
    for (HostConfig &host : SP_TRY(hostsFromJson(top.list("hosts"), file)))
        addWithoutSecrets(setup, std::move(host));
    for (const Json &entry : top.list("profiles")) {
        const std::string place = fmt::format("{}, profile {}", file, setup.profiles.size() + 1);
        FieldReader fields(entry, place);
        const std::string name = fields.text("name");
        if (!checkName(name))
            return fields.refuse("“name” must be letters, digits, dots, dashes and underscores");
        Json settings = Json::object();
        for (const auto &[key, value] : entry.items()) {
            if (lowercase(trimmed(key)) != "name")
                settings[key] = value;
        }
        const Result<Profile> profile = profileFromJson(name, toJsonText(settings));
        if (!profile)
            return fail(ErrorKind::Invalid, fmt::format("In {}, {}", printable(place), profile.error().message));
        addWithoutSecrets(setup, *profile);
    }
    SP_TRY(top.finish());
    return setup;
}

std::string SharedSetup::text() const
{
    Json document = {{"version", setupVersion}, {"hosts", hostsAsJson(hosts)}, {"profiles", Json::array()}};
    for (const Profile &profile : profiles)
        document["profiles"].emplace_back(Json::parse(profileAsJson(profile)))["name"] = profile.name;
    return toJsonText(document, 2) + "\n";
}

std::vector<std::string> SharedSetup::keepWhatIsNewTo(const Fleet &fleet)
{
    std::vector<std::string> clashes;
    const std::vector<FleetMember> members = fleet.members();
    std::erase_if(hosts, [&](const HostConfig &host) {
        const auto isThere = [&host](const FleetMember &member) { return member.entry.config.place() == host.place(); };
        if (std::ranges::any_of(members, isThere))
            return true;
        const bool isTaken = fleet.host(host.name).has_value();
        if (isTaken)
            clashes.push_back("The host " + host.name + " is not added, because you have another of that name.");
        return isTaken;
    });
    std::erase_if(profiles, [&](const Profile &profile) {
        const Result<Profile> own = fleet.profiles().load(profile.name);
        const bool isTaken = !failedWith(own, ErrorKind::NotFound);
        if (isTaken && own != profile)
            clashes.push_back("The profile " + profile.name + " is not added, because you have another of that name.");
        return isTaken;
    });
    return clashes;
}

std::vector<std::string> SharedSetup::preview() const
{
    std::vector<std::string> lines;
    for (const HostConfig &host : hosts) {
        std::string line = "Host " + host.name + " at " + host.url;
        for (const auto &[key, value] : host.options)
            line += key == token_option::variable ? ", with the token in the variable " + value
                                                  : fmt::format(", {} {}", key, value);
        lines.push_back(printable(line));
    }
    std::ranges::transform(profiles, std::back_inserter(lines), describeProfile);
    return lines;
}

std::vector<std::string> SharedSetup::addTo(Fleet &fleet, const Call &call) const
{
    std::vector<std::string> failures;
    for (const HostConfig &host : hosts) {
        if (const Result<void> saved = fleet.saveHost(host, {}, call); !saved)
            failures.push_back("The host " + host.name + " is not added. " + saved.error().text());
    }
    for (const Profile &profile : profiles) {
        if (const Result<void> saved =
                fleet.checkWritable().and_then([&] { return fleet.profiles().save(profile, std::nullopt, call); });
            !saved)
            failures.push_back("The profile " + profile.name + " is not added. " + saved.error().text());
    }
    return failures;
}

} // namespace sandpiper::team

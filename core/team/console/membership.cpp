#include "core/team/console/membership.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/team/console/conversation.h"
#include "core/team/console/fetched_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <unistd.h>

namespace sandpiper::team {
namespace {

constexpr int membershipVersion = 1;
constexpr std::string_view pinPrefix = "sha256//";

std::string membershipFile(const Folders &folders)
{
    return path::join(folders.settings, "team.json");
}

Tokens tokensOf(const Fleet &fleet)
{
    return {fleet.environment(), fleet.folders().settings};
}

Result<void> checkMembershipOptions(const HostConfig &config)
{
    int tokenSources = 0;
    for (const auto &[key, value] : config.options) {
        if (std::ranges::count(token_option::all, key) > 0)
            ++tokenSources;
        else if (key != authorityOption && key != pinOption)
            return fail(ErrorKind::Invalid, "“" + printable(key) + "” is not an option of a team's recorder.");
    }
    if (tokenSources > 1)
        return fail(ErrorKind::Invalid, "The token can have only one source.");
    if (config.option(token_option::variable).starts_with("spt_"))
        return fail(ErrorKind::Invalid, "That is the token itself, not the name of a variable that holds it.");

    const std::string pin = config.option(pinOption);
    if (!pin.empty()
        && (!pin.starts_with(pinPrefix) || decodeBase64(pin.substr(pinPrefix.size())).value_or("").size() != 32))
        return fail(ErrorKind::Invalid, "That is not a pin.", {},
                    "Copy the one that the recorder prints as it starts. It begins with sha256//.");
    if (!pin.empty() && !config.option(authorityOption).empty())
        return fail(ErrorKind::Invalid, "Give a pin or a CA certificate, not both.");
    return {};
}

} // namespace

Result<std::optional<Membership>> Membership::load(const Folders &folders)
{
    const std::string file = membershipFile(folders);
    const Result<Json> read = readDocument(file, membershipVersion);
    if (failedWith(read, ErrorKind::NotFound))
        return std::nullopt;
    FieldReader fields(SP_TRY(read), file);
    fields.skip("version");
    const HostConfig config{.url = fields.text("url"), .options = fields.lowercaseTextMap("options")};
    const std::optional<Timestamp> joinedAt = parseTimestamp(fields.text("joined_at"));
    SP_TRY(fields.finish());
    if (!joinedAt)
        return fields.refuse("“joined_at” must be a time such as 2027-01-02T09:00:00Z");
    return Membership{config, *joinedAt};
}

Result<Destination> Membership::destination(const Environment &environment) const
{
    SP_TRY(checkMembershipOptions(config));
    if (config.scheme() != "https" && config.scheme() != "http")
        return fail(ErrorKind::Invalid, "The address of a team's recorder begins with https://.");
    const WebAddress address = SP_TRY(parseWebAddress(config.url));
    if (!address.isSecure
        && (!address.isLoopback || !(config.option(pinOption) + config.option(authorityOption)).empty()))
        return fail(ErrorKind::Invalid, "Over plain HTTP, others could read the token and the record.", {},
                    "Use https://.");

    Destination found{proxiedEndpoint(address, environment), address.isLoopback,
                      fmt::format("{}{}?version={}", address.prefix, followPath, protocolVersion)};
    found.endpoint.tls.authority = environment.expandHome(config.option(authorityOption));
    found.endpoint.tls.pin = config.option(pinOption);
    return found;
}

Result<std::string> Membership::fetchToken(const Fleet &fleet, const Call &call) const
{
    if (std::ranges::none_of(token_option::all,
                             [this](const std::string &key) { return config.options.contains(key); }))
        return fail(ErrorKind::Denied, "A token is needed.", {},
                    "Whoever runs the recorder makes one with “sandpiperctl recorder operator add”.");
    Result<std::string> token = tokensOf(fleet).fetch(config, call);
    // The usual remedies speak of editing a host.
    if (!token && config.option(token_option::command).empty())
        token.error().remedy.clear();
    return token;
}

Result<std::string> testMembership(const Fleet &fleet, const HostConfig &config, const std::string &token,
                                   const Dialer &dial, const Call &call)
{
    const Membership membership{config};
    Destination destination = SP_TRY(membership.destination(fleet.environment()));
    destination.token =
        SP_TRY(token.empty() ? membership.fetchToken(fleet, call) : Tokens::checked(token, "What was entered"));
    return SP_TRY(Greeting::from(destination, dial, fleet.journal(), call)).welcome.operatorName;
}

Result<void> join(Fleet &fleet, HostConfig config, const std::optional<NewToken> &token, const Call &call)
{
    SP_TRY(fleet.checkWritable());
    const std::optional<Membership> before = SP_TRY(Membership::load(fleet.folders()));
    SP_TRY(Membership{config}.destination(fleet.environment()));
    const bool isSameRecorder = before && before->config.url == config.url;
    if (token)
        config.options[token_option::kept] = SP_TRY(tokensOf(fleet).keep(config.url, *token, call));
    if (!isSameRecorder)
        SP_TRY(FetchedRecord(fleet.journal()).forgetRecorder());

    const auto put = [&](Json &document) -> Result<void> {
        document = {{"url", config.url},
                    {"options", config.options},
                    {"joined_at", formatUtc(isSameRecorder ? before->joinedAt : now())}};
        return {};
    };
    SP_TRY(editDocument(membershipFile(fleet.folders()), membershipVersion, put, call));
    if (before && before->config.option(token_option::kept) != config.option(token_option::kept))
        ignoreFailure(tokensOf(fleet).erase(before->config, call));
    return FetchedRecord(fleet.journal()).noteProblem({});
}

Result<void> leave(Fleet &fleet, const Call &call)
{
    SP_TRY(fleet.checkWritable());
    const std::optional<Membership> membership = SP_TRY(Membership::load(fleet.folders()));
    if (!membership)
        return fail(ErrorKind::NotFound, "You do not follow a team's recorder.");
    if (const std::string file = membershipFile(fleet.folders()); unlink(file.c_str()) != 0)
        return failSystem("Could not delete " + printable(file), errno);
    // Whoever is following notices within a second, and must not store anything after this.
    const Result<Descriptor> lock = lockFollowing(fleet.folders(), call.within(5s));
    SP_TRY(FetchedRecord(fleet.journal()).forgetRecorder());
    return tokensOf(fleet).erase(membership->config, call);
}

} // namespace sandpiper::team

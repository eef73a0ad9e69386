#include "core/team/console/host_matcher.h"

#include "core/base/text.h"
#include "core/team/console/fetched_record.h"
#include "core/team/console/host_adoption.h"

#include <algorithm>

namespace sandpiper::team {
namespace {

struct HostMatch
{
    std::string place;
    std::string remote;
};

Result<std::map<std::string, HostMatch>> readMatches(Journal &journal)
{
    std::map<std::string, HostMatch> matches;
    SP_TRY(journal.read([&matches](Database &database) {
        return database.run("SELECT host, place, remote FROM team_matches", {},
                            [&matches](const SqlRow &row) { matches[row.text(0)] = {row.text(1), row.text(2)}; });
    }));
    return matches;
}

Result<void> endMatch(Database &database, const std::string &host)
{
    SP_TRY(database.run("UPDATE team_matches SET remote = NULL, since = ?2 WHERE host = ?1",
                        {host, epochMilliseconds(now())}));
    const std::string suffix = aliasOf({});
    return database.run("UPDATE team_hosts SET host = remote || ?2 WHERE host = ?1", {host, suffix});
}

std::string remoteFor(const HostIdentity &ours, const Welcome &welcome)
{
    const auto same = std::ranges::find_if(welcome.hosts, [&ours](const auto &remote) {
        return ours.compare(remote.second) == HostIdentity::Verdict::Same;
    });
    return same == welcome.hosts.end() ? "" : same->first;
}

} // namespace

Result<void> HostMatcher::notePlaces(Fleet &fleet)
{
    const std::map<std::string, HostMatch> matches = SP_TRY(readMatches(fleet.journal()));
    for (const FleetMember &member : fleet.members()) {
        const std::string &host = member.entry.config.name;
        const std::string place = fingerprint(member.entry.config.place());
        const auto known = matches.find(host);
        if (known != matches.end() && known->second.place == place)
            continue;
        SP_TRY(fleet.journal().write([&](Database &database) -> Result<void> {
            SP_TRY(endMatch(database, host));
            return database.run(
                "INSERT INTO team_matches (host, place, since) VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET place = ?2",
                {host, place});
        }));
    }
    return {};
}

Result<void> HostMatcher::update(const Welcome &welcome, const std::optional<std::set<std::string>> &only)
{
    SP_TRY(notePlaces(m_fleet));
    Journal &journal = m_fleet.journal();
    std::map<std::string, HostMatch> matches = SP_TRY(readMatches(journal));
    std::map<std::string, std::string> names = SP_TRY(FetchedRecord(journal).status()).hosts;
    const auto isWanted = [&](const auto &remote) {
        return remote.second != HostIdentity() && !m_fleet.host(names[remote.first]);
    };
    const bool isAnyWanted = std::ranges::any_of(welcome.hosts, isWanted);

    for (const FleetMember &member : m_fleet.members()) {
        const std::string &host = member.handle->name();
        std::string remote = matches[host].remote;
        if (!only || only->contains(host))
            m_survey.refresh(member.handle, remote.empty() && isAnyWanted ? heartbeat : 1min);
        const HostIdentity ours = m_survey.of(member.handle);

        if (welcome.hosts.contains(remote)
            && ours.compare(welcome.hosts.at(remote)) == HostIdentity::Verdict::Different) {
            SP_TRY(journal.write([&host](Database &database) { return endMatch(database, host); }));
            continue;
        }
        const bool wasUnmatched = remote.empty();
        if (wasUnmatched)
            remote = remoteFor(ours, welcome);
        if (wasUnmatched && !remote.empty())
            SP_TRY(journal.write([&](Database &database) {
                return database.run("UPDATE team_matches SET remote = ?2 WHERE host = ?1", {host, remote});
            }));
        // If the user has one host under two names, what is fetched goes to the first.
        if (remote.empty() || m_fleet.host(names[remote]))
            continue;
        SP_TRY(journal.write([&](Database &database) -> Result<void> {
            SP_TRY(database.run("UPDATE team_hosts SET host = ?2 WHERE remote = ?1", {remote, host}));
            return adoptRecord(database, aliasOf(remote), host);
        }));
        names[remote] = host;
    }
    return {};
}

} // namespace sandpiper::team

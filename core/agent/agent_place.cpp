#include "core/agent/agent_place.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <algorithm>
#include <ranges>

namespace sandpiper {
namespace {

/// Stands in for a mounted session that cannot be reached, so that the others go on working.
class LostFiles final : public Files
{
public:
    LostFiles(const std::string &prefix, const Error &why)
        : m_why(fail(ErrorKind::Unreachable,
                     "What is mounted at " + printable(prefix) + " is unreachable. " + why.message))
    {}

    Result<Listing> list(const std::string &, const Call &) override { return m_why; }
    Result<FileEntry> stat(const std::string &, const Call &) override { return m_why; }
    Result<void> read(const std::string &, std::uint64_t, const ByteSink &, const Call &) override { return m_why; }
    Result<void> write(const std::string &, const Content &, const Call &) override { return m_why; }
    Result<void> edit(const FileEdit &, const Call &) override { return m_why; }

private:
    Failure m_why;
};

/// Paths are compared as if the session's host were this computer, which at worst refuses too much.
Result<void> checkOutOfReach(SessionHandle &session, const std::vector<std::string> &guarded, const Call &call)
{
    std::vector<std::string> reach;
    for (const Mount &mount : SP_TRY(session.details(call)).mounts) {
        if (mount.writable && mount.source.starts_with('/'))
            reach.push_back(mount.source);
    }
    if (session.info().state == SessionState::Folder && session.info().workDir != "/")
        reach.push_back(session.info().workDir);
    for (const std::string &file : guarded) {
        const std::string real = realPath(file).value_or(file);
        const auto holdsIt = [&](const std::string &folder) {
            return path::isWithin(file, folder) || path::isWithin(real, folder);
        };
        if (const auto folder = std::ranges::find_if(reach, holdsIt); folder != reach.end())
            return fail(ErrorKind::Denied,
                        "The agent could change its own rules: " + session.info().address() + " has "
                            + printable(*folder) + ", which holds " + printable(file) + ".",
                        {}, "Keep that folder outside every workspace.");
    }
    return {};
}

} // namespace

AgentPlace::AgentPlace(Fleet &fleet, SessionInfo session)
    : m_fleet(&fleet)
    , m_session(std::move(session))
{}

Result<AgentPlace> AgentPlace::find(Fleet &fleet, const std::string &address, const std::vector<std::string> &mounts,
                                    const std::string &rulesFile, const Call &call)
{
    const std::vector<std::string> guarded = {rulesFile, fleet.folders().settings, fleet.folders().data};
    const auto findAt = [&](const std::string &where) -> Result<SessionInfo> {
        const std::shared_ptr<SessionHandle> session = SP_TRY(fleet.session(where, call));
        SP_TRY(checkOutOfReach(*session, guarded, call));
        return session->info();
    };
    AgentPlace place(fleet, SP_TRY(findAt(address)));
    for (const std::string &mount : mounts) {
        const size_t sign = mount.find('=');
        const std::string where(trimmed(mount.substr(sign + 1)));
        const std::string prefix = path::resolve(place.m_session.workDir, trimmed(mount.substr(0, sign)));
        if (sign == std::string::npos || sign == 0 || !contains(where, "/") || prefix == "/")
            return fail(ErrorKind::Invalid, "“" + printable(mount) + "” is not a valid mount.", {},
                        "Write it like /data=local/scratch, with any folder but /.");
        if (!place.m_mounts.emplace(prefix, SP_TRY(findAt(where))).second)
            return fail(ErrorKind::Invalid, printable(prefix) + " is mounted twice.");
    }
    return place;
}

std::vector<std::string> AgentPlace::prefixes() const
{
    const auto keys = std::views::keys(m_mounts);
    return {keys.begin(), keys.end()};
}

Result<std::shared_ptr<SessionHandle>> AgentPlace::open(const SessionInfo &session, const Call &call) const
{
    const std::shared_ptr<HostHandle> host = SP_TRY(m_fleet->host(session.host));
    const auto look = [&]() -> Result<std::shared_ptr<SessionHandle>> {
        const Result<std::shared_ptr<SessionHandle>> present = host->find(session.id, call);
        if (failedWith(present, ErrorKind::NotFound))
            return fail(ErrorKind::NotFound, session.address() + " is gone.");
        return host->open(SP_TRY(present)->info(), FileView::Live, Actor::Agent);
    };
    std::shared_ptr<SessionHandle> found = SP_TRY(look());
    if (found->info().state != SessionState::Hibernated)
        return found;
    SP_TRY(found->change(Ability::Start, call));
    return look();
}

Result<AgentPlace::Reached> AgentPlace::reach(const Call &call) const
{
    ignoreFailure(m_fleet->reload());
    const std::shared_ptr<SessionHandle> session = SP_TRY(open(m_session, call));
    std::vector<MountedFiles::Branch> branches;
    for (const auto &[prefix, mounted] : m_mounts) {
        if (const Result<std::shared_ptr<SessionHandle>> files = open(mounted, call))
            branches.push_back({prefix, *files, mounted.workDir});
        else
            branches.push_back({prefix, std::make_shared<LostFiles>(prefix, files.error()), mounted.workDir});
    }
    const auto record = [session](const ActivityEvent &event) { session->host().record(event); };
    return Reached{session, std::make_shared<MountedFiles>(session, std::move(branches)), {session->info(), record}};
}

} // namespace sandpiper

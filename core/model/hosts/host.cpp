#include "core/model/hosts/host.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <cstdio>

namespace sandpiper {
namespace {

std::map<std::string, SessionInfo> byId(const std::vector<SessionInfo> &sessions)
{
    std::map<std::string, SessionInfo> indexed;
    for (const SessionInfo &session : sessions)
        indexed.emplace(session.id, session);
    return indexed;
}

} // namespace

Result<SessionInfo> Host::find(const std::string &name, const Call &call)
{
    const std::vector<SessionInfo> sessions = SP_TRY(list(call));
    for (const SessionInfo &session : sessions) {
        if (session.name == name || session.id == name)
            return session;
    }
    return noSuchSession(name);
}

Result<void> Host::watch(HostObserver &observer, const Call &call)
{
    return watchByListing(observer, [&call] { sleepFor(1s, call.stop); }, call);
}

Result<std::vector<ActivityEvent>> Host::history(Timestamp, const Call &)
{
    return {};
}

Result<std::vector<std::string>> Host::images(const Call &)
{
    return {};
}

Result<SessionInfo> Host::create(const SandboxSpec &, const Call &)
{
    return fail(ErrorKind::Unsupported, "Sandboxes cannot be created on this host.");
}

Result<void> Host::watchByListing(HostObserver &observer, const std::function<void()> &pause, const Call &call)
{
    ListingDiffer differ(observer);
    Timestamp reportedUntil = now();
    differ.update(SP_TRY(list(call)));
    while (true) {
        pause();
        SP_TRY(call.check());
        const Timestamp listedAt = now();
        const ListingDiffer::Differences differences = differ.update(SP_TRY(list(call)));
        if (differences.anyChanged) {
            const std::vector<ActivityEvent> events = SP_TRY(history(reportedUntil, call));
            for (const ActivityEvent &event : events)
                observer.happened(event);
            // A change bears the time when it began, which may be a little before it shows.
            reportedUntil = listedAt - 1min;
        }
        for (const SessionInfo &gone : differences.removed) {
            ActivityEvent event = activityOf(gone, ActivityKind::Lifecycle, Actor::Host, std::string(removedSummary));
            event.key = "removed:" + gone.id;
            observer.happened(event);
        }
        observer.alive();
    }
}

ListingDiffer::Differences ListingDiffer::update(const std::vector<SessionInfo> &sessions)
{
    if (!m_previous) {
        reset(sessions);
        return {};
    }
    std::optional<std::map<std::string, SessionInfo>> before = std::exchange(m_previous, byId(sessions));

    Differences differences;
    for (const SessionInfo &session : sessions) {
        const auto old = before->extract(session.id);
        if (old.empty() || old.mapped() != session) {
            m_observer.changed(session);
            differences.anyChanged = true;
        }
    }
    for (auto &[id, gone] : *before) {
        m_observer.removed(id);
        differences.removed.push_back(std::move(gone));
    }
    return differences;
}

void ListingDiffer::reset(const std::vector<SessionInfo> &sessions, std::vector<SessionInfo> others)
{
    m_previous = byId(sessions);
    others.insert(others.begin(), sessions.begin(), sessions.end());
    m_observer.listed(std::move(others));
}

Failure noSuchSession(const std::string &name)
{
    return fail(ErrorKind::NotFound, "There is no session named “" + printable(name) + "” on this host.");
}

std::vector<Diagnosis> Host::diagnose(const SandboxSpec &, const Call &call)
{
    const Result<std::string> found = probe(call);
    if (found)
        return {};
    const ErrorKind kind = found.error().kind;
    return {{kind == ErrorKind::Denied        ? Diagnosis::NotPermitted
             : kind == ErrorKind::Unreachable ? Diagnosis::NotRunning
                                              : Diagnosis::Other,
             found.error()}};
}

Result<void> Provision::moveTo(const std::string &destination) const
{
    SP_TRY(makePrivateFolder(destination));
    for (const char *name : {"/home", "/system", "/workspace"}) {
        if (std::rename((folder + name).c_str(), (destination + name).c_str()) != 0 && errno != ENOENT)
            return failSystem("Could not move the sandbox's files to " + printable(destination), errno);
    }
    return {};
}

std::vector<ProfileMount> Provision::mountsFrom(const std::string &destination) const
{
    std::vector<ProfileMount> mounts = programs;
    for (const std::string &file : systemFiles)
        mounts.push_back({destination + "/system" + file, file});
    return mounts;
}

std::string SandboxSpec::chosenName() const
{
    return name.empty() ? "sandbox-" + randomHex(6) : name;
}

Profile SandboxSpec::chosenProfile() const
{
    Profile chosen = profile.value_or(Profile());
    if (memoryLimit)
        chosen.limits.memory = memoryLimit;
    chosen.network = network.value_or(chosen.network);
    return chosen;
}

} // namespace sandpiper

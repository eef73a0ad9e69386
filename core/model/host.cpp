#include "core/model/host.h"

#include "core/base/text.h"

namespace sandpiper {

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
    const auto byId = [](const std::vector<SessionInfo> &sessions) {
        std::map<std::string, SessionInfo> all;
        for (const SessionInfo &session : sessions)
            all.emplace(session.id, session);
        return all;
    };

    Timestamp reportedUntil = now();
    std::vector<SessionInfo> sessions = SP_TRY(list(call));
    observer.listed(sessions);
    while (true) {
        std::map<std::string, SessionInfo> before = byId(sessions);
        pause();
        SP_TRY(call.check());
        const Timestamp listedAt = now();
        sessions = SP_TRY(list(call));

        bool anyChanged = false;
        for (const SessionInfo &session : sessions) {
            const auto old = before.extract(session.id);
            if (old.empty() || old.mapped() != session) {
                observer.changed(session);
                anyChanged = true;
            }
        }
        if (anyChanged) {
            const std::vector<ActivityEvent> events = SP_TRY(history(reportedUntil, call));
            for (const ActivityEvent &event : events)
                observer.happened(event);
            // A change bears the time when it began, which may be a little before it shows.
            reportedUntil = listedAt - 1min;
        }
        for (const auto &[id, gone] : before) {
            ActivityEvent event = activityOf(gone, ActivityKind::Lifecycle, Actor::Host, std::string(removedSummary));
            event.key = "removed:" + id;
            observer.happened(event);
            observer.removed(id);
        }
        observer.alive();
    }
}

Failure noSuchSession(const std::string &name)
{
    return fail(ErrorKind::NotFound, "There is no session named “" + printable(name) + "” on this host.");
}

} // namespace sandpiper

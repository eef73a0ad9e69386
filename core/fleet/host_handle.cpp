#include "core/fleet/host_handle.h"

#include "core/base/log.h"
#include "core/fleet/session_handle.h"

namespace sandpiper {

HostHandle::HostHandle(std::string name, Result<std::unique_ptr<Host>> backend, std::shared_ptr<Journal> journal)
    : m_name(std::move(name))
    , m_backend(std::move(backend))
    , m_journal(std::move(journal))
{}

Result<Host *> HostHandle::backend() const
{
    return m_backend.map([](const std::unique_ptr<Host> &host) { return host.get(); });
}

void HostHandle::setRefusal(std::optional<Error> refusal)
{
    const std::scoped_lock lock(m_mutex);
    m_refusal = std::move(refusal);
}

Result<void> HostHandle::checkWritable() const
{
    const std::scoped_lock lock(m_mutex);
    return m_refusal ? Failure(*m_refusal) : Result<void>();
}

Result<std::string> HostHandle::probe(const Call &call)
{
    return SP_TRY(backend())->probe(call);
}

Result<std::vector<SessionInfo>> HostHandle::list(const Call &call)
{
    return SP_TRY(backend())->list(call);
}

Result<std::shared_ptr<SessionHandle>> HostHandle::find(const std::string &name, const Call &call)
{
    Host *host = SP_TRY(backend());
    const SessionInfo info = SP_TRY(host->find(name, call));
    return open(info);
}

Result<void> HostHandle::watch(HostObserver &observer, const Call &call)
{
    return SP_TRY(backend())->watch(observer, call);
}

Result<void> HostHandle::catchUp(std::optional<Timestamp> watchedUntil, const Call &call)
{
    Host *host = SP_TRY(backend());
    const Timestamp earliest = now() - Journal::longestCatchUp;
    // An overlap costs nothing, because the journal knows what it has seen.
    const Timestamp since = std::max(watchedUntil.value_or(earliest) - 1min, earliest);
    const std::vector<ActivityEvent> events = SP_TRY(host->history(since, call));
    return m_journal->record(events);
}

std::optional<CreateOptions> HostHandle::createOptions() const
{
    return m_backend ? (*m_backend)->createOptions() : std::nullopt;
}

Result<std::vector<std::string>> HostHandle::images(const Call &call)
{
    return SP_TRY(backend())->images(call);
}

Result<SessionInfo> HostHandle::create(const SandboxSpec &spec, const Call &call)
{
    SP_TRY(checkWritable());
    Host *host = SP_TRY(backend());
    const Timestamp asked = now();
    const Result<SessionInfo> made = host->create(spec, call);
    if (!made) {
        log::warning("Creating a sandbox on " + m_name + " failed: " + made.error().text());
        return Failure(made.error());
    }
    ActivityEvent event = activityOf(*made, ActivityKind::Action, Actor::Operator, "Create from " + made->runtime);
    event.at = asked;
    record(event);
    log::info("Created " + made->address());
    return *made;
}

Result<std::shared_ptr<SessionHandle>> HostHandle::open(const SessionInfo &info)
{
    Host *host = SP_TRY(backend());
    return std::make_shared<SessionHandle>(shared_from_this(), info, host->open(info));
}

void HostHandle::record(const ActivityEvent &event) const
{
    if (const Result<void> recorded = m_journal->record(event); !recorded)
        log::warning("An event was not recorded: " + recorded.error().text());
}

} // namespace sandpiper

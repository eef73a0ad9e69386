#include "core/service/maintenance.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"

#include <ranges>

namespace sandpiper::service {

Maintenance::Maintenance(Parts &parts, Note note)
    : m_parts(parts)
    , m_note(std::move(note))
{
    followOverrides();
    if (parts.settings.prewarms)
        m_prewarming = std::jthread([this](const std::stop_token &stop) { prewarm({.stop = stop}); });
    m_keepingUp = std::jthread([this](const std::stop_token &stop) { keepUp({.stop = stop}); });
}

void Maintenance::prewarm(const Call &call)
{
    for (const std::string &alias : std::views::keys(m_parts.settings.runtimes)) {
        if (const Result<std::string> image = m_parts.sandboxes.prepare(alias, call); !image && call.check())
            m_note("The runtime " + printable(alias) + " is not ready, and will be retried when it is first used. "
                   + image.error().text());
    }
}

void Maintenance::keepUp(const Call &call)
{
    constexpr Milliseconds aliveFreshness = 30s;
    Deadline nextSweep = Deadline::clock::now() + m_parts.settings.sweepInterval;
    while (sleepFor(1s, call.stop)) {
        for (const SessionView &session : m_parts.pool.views())
            m_parts.pool.checkAlive(session.record.id, aliveFreshness, call.within(5s));
        if (Deadline::clock::now() < nextSweep)
            continue;
        followOverrides();
        m_parts.pool.closeIdle(call);
        for (const Result<void> &swept : {sweepWorkspaces(call), sweepClosed(call)}) {
            if (!swept && call.check())
                m_note("A cleanup sweep could not remove everything. " + swept.error().text());
        }
        nextSweep = Deadline::clock::now() + m_parts.settings.sweepInterval;
    }
}

void Maintenance::followOverrides()
{
    const std::string &file = m_parts.settings.overridesFile;
    if (file.empty())
        return;
    const Result<Json> present = readJsonFile(file);
    if (std::exchange(m_overrides, present) == std::optional(present) || failedWith(present, ErrorKind::NotFound))
        return;
    const Result<void> applied = present.and_then([this](const Json &update) { return m_parts.policy.change(update); });
    if (!applied)
        m_note("Nothing in " + printable(file) + " was applied. " + applied.error().text());
    m_parts.feed.publishChange("policy");
}

Result<void> Maintenance::sweepWorkspaces(const Call &call)
{
    const std::optional<Milliseconds> life = m_parts.policy.duration("workspace_ttl");
    Result<void> outcome;
    if (!life)
        return outcome;
    const std::map<std::string, Timestamp> stored = SP_TRY(m_parts.sandboxes.workspaces());
    for (const std::string &id : std::views::keys(stored)) {
        SP_TRY(call.check());
        const KeyedMutex::Lock sessionLock = m_parts.pool.reserveClosed(id);
        if (!sessionLock || now() - m_parts.sandboxes.lastStartOf(id).value_or(now()) <= *life)
            continue;
        if (const Result<void> removed = m_parts.sandboxes.removeWorkspace(id); !removed)
            outcome = removed;
    }
    return outcome;
}

/// Removes closed sessions' containers when they are due, and forgets those of which nothing is left.
Result<void> Maintenance::sweepClosed(const Call &call)
{
    const std::optional<Milliseconds> life = m_parts.policy.duration("container_ttl");
    const auto isDue = [&life](const SessionRecord &record) { return life && now() - record.lastActive > *life; };
    Result<void> outcome;
    const auto note = [&outcome](const Result<void> &step) { outcome = step ? outcome : step; };
    for (const SessionView &session : m_parts.pool.views()) {
        // Without a workspace root, a hibernating session's container is all that it has.
        if (m_parts.settings.keepsContainers && !m_parts.settings.workspaceRoot.empty() && isDue(session.record))
            note(m_parts.pool.discardSleepingSandbox(session.record.id));
    }
    const auto sweep = [&](const std::string &id) -> Result<void> {
        const KeyedMutex::Lock sessionLock = m_parts.pool.reserveClosed(id);
        std::optional<SessionRecord> record = sessionLock ? SP_TRY(m_parts.store->session(id)) : std::nullopt;
        if (record && !record->sandboxName.empty() && isDue(*record)) {
            SP_TRY(m_parts.sandboxes.release(std::exchange(record->sandboxName, {}), Sandboxes::Leaving::Nothing));
            SP_TRY(m_parts.store->put(*record));
        }
        const bool isGone = record && record->sandboxName.empty() && !m_parts.sandboxes.hasWorkspace(id);
        return isGone ? m_parts.store->forget(id) : Result<void>();
    };
    for (const SessionRecord &listed : SP_TRY(m_parts.store->sessions(StateStore::Which::Closed))) {
        SP_TRY(call.check());
        note(sweep(listed.id));
    }
    return outcome;
}

} // namespace sandpiper::service

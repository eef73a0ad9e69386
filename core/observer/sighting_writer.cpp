#include "core/observer/sighting_writer.h"

#include "core/base/text.h"
#include "core/store/journal_thinning.h"
#include "core/store/preferences.h"

#include <fmt/format.h>

namespace sandpiper::observer {

namespace {

constexpr Milliseconds sightingBatchTime = 150ms;
constexpr size_t maxSightingsWaiting = 10'000;

} // namespace

SightingWriter::SightingWriter(const std::string &dataFolder, std::string settingsFolder, SessionInfo session,
                               AgentSigns signs)
    : m_journal(dataFolder)
    , m_settingsFolder(std::move(settingsFolder))
    , m_session(std::move(session))
    , m_takeoverKey("takeover:" + randomHex(16))
    , m_tree(m_session, std::move(signs), m_takeoverKey)
    , m_thread(std::bind_front(&SightingWriter::run, this))
{}

void SightingWriter::noteTakingOver()
{
    const std::scoped_lock lock(m_mutex);
    m_takesOver = true;
    m_changed.notify_all();
}

void SightingWriter::add(Sighting sighting)
{
    std::unique_lock lock(m_mutex);
    m_changed.wait_for(lock, 10ms, [this] { return m_waiting.size() < maxSightingsWaiting; });
    m_waiting.push_back(std::move(sighting));
    if (m_waiting.size() == 1)
        m_changed.notify_all();
}

void SightingWriter::flushAndClose(Descriptor connection)
{
    const std::scoped_lock lock(m_mutex);
    m_flushes.push_back(std::move(connection));
    m_changed.notify_all();
}

ActivityEvent SightingWriter::gap(std::string summary, Timestamp at, std::string key) const
{
    ActivityEvent event = activityOf(m_session, ActivityKind::Gap, Actor::Host, std::move(summary));
    event.at = at;
    event.source = ActivitySource::Observed;
    event.key = std::move(key);
    return event;
}

void SightingWriter::run(const std::stop_token &stop)
{
    for (bool isLast = false; !isLast;) {
        std::unique_lock lock(m_mutex);
        const auto isUrgent = [this] { return !m_flushes.empty() || m_takesOver; };
        const bool hasUnwritten = m_tree.changeCount() > 0 || m_losingSince;
        m_changed.wait(lock, stop, [&] { return !m_waiting.empty() || isUrgent() || hasUnwritten; });
        m_changed.wait_for(lock, stop, hasUnwritten ? 1s : sightingBatchTime, isUrgent);
        isLast = stop.stop_requested();
        const std::vector<Sighting> batch = std::exchange(m_waiting, {});
        const std::vector<Descriptor> flushes = std::exchange(m_flushes, {});
        const bool takesOver = std::exchange(m_takesOver, false);
        m_changed.notify_all();
        lock.unlock();

        if (takesOver) {
            ActivityEvent restart = gap("Recording was interrupted; a few programs and their outcomes may be missing",
                                        now(), m_takeoverKey);
            restart.endsCommands = true;
            ignoreFailure(m_journal.record(restart));
        }
        for (const Sighting &sighting : batch)
            std::visit([this](const auto &one) { m_tree.take(one); }, sighting);
        write();
    }
    // The journal marks the loss for the next process that can write to it.
    if (m_tree.changeCount() > 0 || m_losingSince)
        ignoreFailure(m_journal.record(
            gap("Programs are missing, because the journal could not be written", m_losingSince.value_or(now()), {})));
}

void SightingWriter::write()
{
    if (m_tree.changeCount() == 0 && !m_losingSince)
        return;
    ProgramTree::Changes changes = m_tree.changes();
    if (m_losingSince)
        changes.commands.push_back(
            gap("Programs are missing, because the journal could not be written", *m_losingSince, {}));

    if (ProgramLog(m_journal).record(m_session.host, changes.commands, changes.programs)) {
        m_losingSince.reset();
        m_tree.markStored();
        keepWithinBudget(changes);
    } else if (m_tree.changeCount() > maxUnwritten) {
        m_losingSince = m_losingSince.value_or(changes.programs.empty() ? now() : changes.programs.front().at);
        m_tree.markStored();
    }
}

/// The recorder does this too, but it may be turned off.
void SightingWriter::keepWithinBudget(const ProgramTree::Changes &written)
{
    for (const ProgramReport &program : written.programs)
        m_bytesSinceThinning += ProgramLog::bytesPerRow + program.commandLine.size();
    for (const ActivityEvent &command : written.commands)
        m_bytesSinceThinning += ProgramLog::bytesPerRow + command.summary.size();
    if (m_bytesSinceThinning < 4 * mebibyte)
        return;
    m_bytesSinceThinning = 0;
    if (const Result<Preferences> preferences = loadPreferences(m_settingsFolder))
        ignoreFailure(JournalThinning(m_journal).fitInto(preferences->diskBudget / 2, Call().within(10s)));
}

} // namespace sandpiper::observer

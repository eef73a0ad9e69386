#pragma once

#include "core/base/system/descriptor.h"
#include "core/observer/program_tree.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace sandpiper::observer {

/// Writes what the tracer sees to the journal, in batches and on a thread of its own. Destruction writes the rest.
class SightingWriter
{
public:
    /// While the journal cannot be written, this many programs wait. Any more are dropped, and marked as a gap.
    static constexpr size_t maxUnwritten = 20'000;

    SightingWriter(const std::string &dataFolder, std::string settingsFolder, SessionInfo session, AgentSigns signs);

    /// Records that an earlier observer has ended unexpectedly. Call it before anything else.
    void noteTakingOver();
    /// Queues a sighting. While the journal is far behind this takes a moment, which slows a flood down.
    void add(Sighting sighting);
    /// Closes the connection once everything so far has been written.
    void flushAndClose(Descriptor connection);

private:
    void run(const std::stop_token &stop);
    void write();
    void keepWithinBudget(const ProgramTree::Changes &written);
    [[nodiscard]] ActivityEvent gap(std::string summary, Timestamp at, std::string key) const;

    Journal m_journal;
    std::string m_settingsFolder;
    SessionInfo m_session;
    std::string m_takeoverKey;

    // These belong to the writing thread.
    ProgramTree m_tree;
    std::optional<Timestamp> m_losingSince;
    size_t m_bytesSinceThinning = 0;

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    std::vector<Sighting> m_waiting;
    std::vector<Descriptor> m_flushes;
    bool m_takesOver = false;
    std::jthread m_thread;
};

} // namespace sandpiper::observer

#include "core/store/journal_backlog.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {

JournalBacklog::JournalBacklog(const std::string &dataFolder)
    : m_marksFolder(path::join(dataFolder, "journal-gaps"))
{}

void JournalBacklog::add(std::span<const ActivityEvent> events)
{
    for (const ActivityEvent &event : events) {
        if (m_events.size() < maxEvents)
            m_events.push_back(event);
        if (m_failingSince.try_emplace(event.host, now()).second && path::isPlainName(event.host))
            mknod(path::join(m_marksFolder, event.host).c_str(), S_IFREG | 0600, 0);
    }
}

void JournalBacklog::flush(const Writer &write)
{
    m_nextTry = Deadline::clock::now() + 1s;
    const Result<std::vector<std::string>> marked = namesIn(m_marksFolder, SIZE_MAX);
    // A folder takes room, so it is made while there is some.
    if (!marked)
        ignoreFailure(makePrivateFolder(m_marksFolder));
    std::map<std::string, Timestamp> since = m_failingSince;
    for (const std::string &host : marked.value_or(std::vector<std::string>())) {
        if (struct stat facts = {}; stat(path::join(m_marksFolder, host).c_str(), &facts) == 0)
            since[host] = fromEpochSeconds(facts.st_mtime).value_or(now());
    }
    // On a disk that is still all but full, gaps would take the little room that new events could have.
    std::error_code unknown;
    if (since.empty() || std::filesystem::space(m_marksFolder, unknown).free < mebibyte)
        return;

    std::vector<ActivityEvent> batch = m_events;
    for (const auto &[host, began] : since) {
        const Milliseconds duration = std::max(now() - began, 0ms);
        batch.push_back({.at = began,
                         .host = host,
                         .kind = ActivityKind::Gap,
                         .summary = fmt::format("The journal could not be written, perhaps for as long as {}; some "
                                                "events may be missing",
                                                formatElapsed(duration)),
                         .duration = duration,
                         .key = fmt::format("unwritten:{}", epochMilliseconds(began))});
    }
    if (!write(batch))
        return;
    m_events.clear();
    m_failingSince.clear();
    for (const auto &[host, began] : since) {
        if (path::isPlainName(host))
            unlink(path::join(m_marksFolder, host).c_str());
    }
}

void JournalBacklog::flushIfDue(const Writer &write)
{
    if (Deadline::clock::now() >= m_nextTry)
        flush(write);
}

} // namespace sandpiper

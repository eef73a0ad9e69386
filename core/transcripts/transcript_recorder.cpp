#include "core/transcripts/transcript_recorder.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sandpiper::transcripts {

namespace {

constexpr std::string_view openCodeDatabase = "opencode.db";
constexpr std::string_view databaseLog = "-wal";
/// A sandbox's clock may differ a little from its host's.
constexpr Milliseconds clockSlack = 1min;

bool isTranscript(TranscriptFormat format, const std::string &file)
{
    if (format == TranscriptFormat::OpenCode)
        return file == openCodeDatabase || file == std::string(openCodeDatabase).append(databaseLog);
    if (format == TranscriptFormat::GeminiCli)
        return contains("/" + file, "/chats/") && (file.ends_with(".jsonl") || file.ends_with(".json"));
    return file.ends_with(".jsonl");
}

} // namespace

TranscriptRecorder::TranscriptRecorder(Journal &journal, SessionInfo session, Files &files, std::string scratchFolder,
                                       std::function<ActivityEvent(ActivityEvent)> fit)
    : m_marks(journal)
    , m_session(std::move(session))
    , m_files(files)
    , m_scratchFolder(std::move(scratchFolder))
    , m_fit(std::move(fit))
{}

Result<void> TranscriptRecorder::record(const KnownAgent &agent, const std::string &folder, const Call &call)
{
    std::vector<Source> sources = SP_TRY(sourcesIn(agent.transcriptFormat, folder, call));
    std::map<std::string, TranscriptMark> marks = SP_TRY(m_marks.of(m_session.key()));
    const size_t known = marks.size();
    size_t added = 0;
    for (const Source &source : sources) {
        if (!marks.contains(source.file) && known + ++added > maxFiles) {
            const ActivityEvent tooMany =
                gap(folder, fmt::format("It has more than {} transcripts. The others are not read", maxFiles));
            SP_TRY(m_marks.record(m_session, folder, {}, {&tooMany, 1}));
            continue;
        }
        const TranscriptMark mark = marks[source.file];
        marks.erase(source.file);
        if (const Result<void> read =
                mark.stamp == source.stamp ? Result<void>() : recordFile(agent, source, mark, call);
            !read && !concernsOneFile(read.error()))
            return read;
    }

    // Agents clear their own transcripts away, but only after a week or more.
    const bool isYoung = m_session.createdAt > now() - 7 * 24h;
    for (const auto &[file, mark] : marks) {
        if (!isYoung || mark.stamp.empty() || !path::isWithin(file, folder)
            || !failedWith(m_files.stat(file, call), ErrorKind::NotFound))
            continue;
        const ActivityEvent deleted =
            gap(file, agent.title + "'s transcript was deleted. What it said before is kept", true);
        SP_TRY(m_marks.record(m_session, file, {}, {&deleted, 1}));
    }
    return {};
}

Result<std::vector<TranscriptRecorder::Source>>
TranscriptRecorder::sourcesIn(TranscriptFormat format, const std::string &folder, const Call &call)
{
    constexpr size_t maxVisited = 50'000;
    size_t visited = 0;
    std::map<std::string, Source> sources;
    const auto visit = [&](const std::string &below, const FileEntry &entry,
                           const TreeVisitor::Reader &) -> Result<void> {
        if (++visited > maxVisited)
            return fail(ErrorKind::TooLarge, printable(folder) + " has too many files to look for transcripts.");
        // A home folder that the user shares with the sandbox has their older transcripts too.
        const bool isOlder =
            entry.modified && m_session.createdAt && *entry.modified < *m_session.createdAt - clockSlack;
        if (entry.type != FileType::File || isOlder || !isTranscript(format, below))
            return {};
        const std::string file = path::join(folder, format == TranscriptFormat::OpenCode ? openCodeDatabase : below);
        Source &source = sources[file];
        source.file = file;
        source.size += entry.size.value_or(0);
        source.stamp +=
            fmt::format("{} {} {};", entry.size.value_or(0), epochMilliseconds(entry.modified.value_or(Timestamp())),
                        entry.touchedAt.value_or(0));
        return {};
    };
    const auto enters = [format](const std::string &) { return format != TranscriptFormat::OpenCode; };
    if (const Result<void> walked =
            m_files.walk(folder, {.visit = visit, .enters = enters, .reads = readsNothing}, call);
        !failedWith(walked, ErrorKind::NotFound))
        SP_TRY(walked);

    std::vector<Source> all;
    all.reserve(sources.size());
    for (auto &[file, source] : sources)
        all.push_back(std::move(source));
    return all;
}

Result<void> TranscriptRecorder::recordFile(const KnownAgent &agent, const Source &source, const TranscriptMark &mark,
                                            const Call &call)
{
    std::vector<ActivityEvent> events;
    TranscriptMark next{source.stamp};
    size_t readBefore = 0;
    Transcript transcript;
    const bool isLines = source.file.ends_with(".jsonl");
    if (source.size > maxFileBytes) {
        events.push_back(gap(source.file, fmt::format("{}'s transcript is larger than {}, and is no longer read",
                                                      agent.title, formatSize(maxFileBytes))));
        return m_marks.record(m_session, source.file, next, events);
    }

    if (agent.transcriptFormat == TranscriptFormat::OpenCode) {
        transcript = SP_TRY(readDatabase(source.file, call));
    } else if (!isLines) {
        transcript = readGeminiDocument(SP_TRY(readWholeFile(m_files, source.file, maxFileBytes, call)));
    } else {
        std::string bytes = SP_TRY(readWholeFile(m_files, source.file, maxFileBytes, call));
        bytes.resize(bytes.rfind('\n') + 1);
        const bool isContinued =
            mark.length == 0 || fingerprint(std::string_view(bytes).substr(0, mark.length)) == mark.digest;
        if (!isContinued)
            events.push_back(
                gap(source.file, agent.title + "'s transcript was rewritten. What it said before is kept", true));
        readBefore = isContinued ? mark.length : 0;
        const size_t from = isContinued ? mark.resumeAt : 0;
        transcript = readLines(agent.transcriptFormat, bytes, from);
        transcript.isRecognised |= from > 0 || bytes.empty();
        next = {source.stamp, bytes.size(), fingerprint(bytes), transcript.turnOffset().value_or(from)};
    }

    // A file that is rewritten as a whole may just have been caught halfway.
    if (!transcript.isRecognised && (isLines || mark.stamp.empty()) && source.size > 0)
        events.push_back(gap(source.file, agent.title + "'s transcript is in a format that Sandpiper does not know"));
    if (transcript.isTruncated)
        events.push_back(gap(source.file, agent.title + "'s transcript could be read only in part"));

    // An agent outside the sandbox may be writing to a folder that the two share.
    const bool isAnothers = m_session.homeOnHost.empty() && m_session.hasSuppliedFiles
                            && transcript.folder.starts_with('/')
                            && !path::isWithin(path::resolve("/", transcript.folder), m_session.workDir);
    for (const Entry &entry : transcript.entries()) {
        if (std::optional<ActivityEvent> event =
                isAnothers || entry.changedAt < readBefore ? std::nullopt : eventOf(entry))
            events.push_back(m_fit(std::move(*event)));
    }
    return m_marks.record(m_session, source.file, next, events);
}

Result<Transcript> TranscriptRecorder::readDatabase(const std::string &file, const Call &call)
{
    const ScratchFolder scratch = SP_TRY(ScratchFolder::makeIn(m_scratchFolder));
    for (const std::string &ending : {std::string(), std::string(databaseLog)}) {
        const Result<std::string> bytes = readWholeFile(m_files, file + ending, maxFileBytes, call);
        if (ending.empty() || !failedWith(bytes, ErrorKind::NotFound)) {
            AtomicFile copy = SP_TRY(AtomicFile::create(scratch.file("copy" + ending), 0600));
            SP_TRY(copy.write(SP_TRY(bytes)));
            SP_TRY(copy.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));
        }
    }
    return readOpenCodeDatabase(SP_TRY(realPath(scratch.file("copy"))), call.within(10s));
}

std::optional<ActivityEvent> TranscriptRecorder::eventOf(const Entry &entry) const
{
    const bool isCall = entry.kind == Entry::Command || entry.kind == Entry::Tool;
    const bool isOpen = isCall && !entry.end;
    // Until it has run, an observed command is not on record to be matched with.
    if (entry.text.empty() || (isOpen && entry.kind == Entry::Command && !m_session.observerFolder.empty()))
        return std::nullopt;
    const bool hasTime = entry.at != Timestamp();
    const bool endedBefore = m_session.state == SessionState::Stopped && m_session.stateSince
                             && entry.at > *m_session.stateSince + clockSlack;
    if (hasTime && (endedBefore || (m_session.createdAt && entry.at < *m_session.createdAt - clockSlack)))
        return std::nullopt;

    constexpr std::array kinds = {ActivityKind::Prompt, ActivityKind::Reply, ActivityKind::Command,
                                  ActivityKind::Action};
    ActivityEvent event = activityOf(m_session, kinds.at(entry.kind), Actor::Agent, entry.text);
    event.at = hasTime ? std::min(entry.at, now()) : now();
    event.phase = isOpen && m_session.state == SessionState::Running ? Phase::Running : Phase::Over;
    if (entry.end && hasTime)
        event.duration = std::clamp(*entry.end - entry.at, 0ms, now() - event.at);
    event.exitCode = entry.exitCode;
    event.problem = entry.hasFailed && !entry.exitCode ? "failed" : "";
    event.source = ActivitySource::AgentLog;
    event.output = entry.output;
    for (const auto &[response, counts] : entry.tokens)
        event.tokens = {event.tokens.input + counts.input, event.tokens.output + counts.output};
    event.logKey = fingerprint(fmt::format("{} {} {}", isCall, epochMilliseconds(entry.at), entry.id));
    return event;
}

ActivityEvent TranscriptRecorder::gap(const std::string &file, const std::string &summary, bool mayRecur) const
{
    ActivityEvent event = activityOf(m_session, ActivityKind::Gap, Actor::Host, summary + ": " + file);
    event.source = ActivitySource::AgentLog;
    // An agent that rewrites its transcript all the time must not flood the journal.
    event.key = "transcript:"
                + fingerprint(m_session.id + event.summary
                              + (mayRecur ? std::to_string(event.at.time_since_epoch() / 1h) : ""));
    return event;
}

} // namespace sandpiper::transcripts

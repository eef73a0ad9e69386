#include "core/base/system/disk.h"
#include "core/team/console/fetched_record.h"
#include "core/team/recorder/served_record.h"
#include "tests/fuzz/targets.h"

namespace sandpiper::fuzz {
namespace {

std::string scratchData()
{
    static const ScratchFolder folder = ScratchFolder::make().value();
    return folder.file("data");
}

ActivityEvent seedEntry(Actor actor)
{
    return {.at = fromEpochMilliseconds(1'800'000'000'000),
            .host = "prod",
            .sessionId = "a",
            .sessionName = "a",
            .kind = ActivityKind::Command,
            .actor = actor,
            .summary = "make",
            .exitCode = 2,
            .duration = 5ms,
            .key = "k",
            .runId = "like/1",
            .operatorName = "bob"};
}

/// Whatever is accepted can be stored, and reads the same once it has been written again.
bool readRecorderMessage(const std::string &text)
{
    const Result<team::RecorderMessage> message = team::decodeRecorderMessage(text);
    if (!message)
        return false;
    const std::string again = team::encode(*message);
    require(team::decodeRecorderMessage(again).map([](const team::RecorderMessage &read) { return team::encode(read); })
            == again);
    static Journal journal(scratchData());
    if (const auto *news = std::get_if<team::News>(&*message))
        require(team::FetchedRecord(journal).store(*news).has_value());
    if (const auto *welcome = std::get_if<team::Welcome>(&*message))
        require(team::FetchedRecord(journal).noteWelcome(*welcome).has_value());
    return true;
}

/// No report puts anything on record under another name, or on a host that its token is not for.
bool readConsoleMessage(const std::string &text)
{
    const Result<team::ConsoleMessage> message = team::decodeConsoleMessage(text);
    if (!message)
        return false;
    static team::ServedRecord record(scratchData() + "-served");
    const team::Operator alice{"alice", {"prod"}};
    if (const auto *follow = std::get_if<team::Follow>(&*message))
        return record.entriesAfter(record.resume(team::Cursor::parse(follow->cursor), "run", alice).value().entries)
            .has_value();

    const std::int64_t before = record.journal().revision().value();
    require(record.store(std::get<team::Report>(*message), alice).has_value());
    const std::vector<ActivityEvent> changed =
        record.journal().changesSince(before, {.withFolded = true, .withHelpers = true}).value();
    for (const ActivityEvent &entry : changed)
        require(entry.operatorName == "alice" && entry.host == "prod" && entry.output.empty() && entry.key.empty());
    return true;
}

} // namespace

Targets teamTargets()
{
    const Timestamp at = seedEntry(Actor::Agent).at;
    const SessionKey session{"prod", "a"};
    const team::News news{
        "cursor",
        {{session, "a", "acme", true, {{"engine", "c0ffee"}}, {{at, 4096}}, at}},
        {seedEntry(Actor::Agent)},
        {{session, {{at, 2s, 30s, 1000, 4096}}}},
        {{session, 1, at, at, {true, "error\n"}}},
        {{.kind = Alert::FailedExit, .subject = session, .text = "prod/a failed.", .id = 1, .raisedAt = at}},
        std::vector<std::int64_t>{1},
        std::map<std::string, Timestamp>{{"prod", at}}};
    return {{"team-recorder",
             {readRecorderMessage,
              {team::encode(news), team::encode(team::Welcome{"alice", "run", {{"prod", {"id", {"mark"}}}}}),
               team::encode(team::Refusal{"No."}), team::encode(team::Stored{1})}}},
            {"team-console",
             {readConsoleMessage,
              {team::encode(team::Report{at, {seedEntry(Actor::Operator), seedEntry(Actor::Internal)}, {1}}),
               team::encode(team::Follow{team::Cursor{"run", "scope"}.text()})}}}};
}

} // namespace sandpiper::fuzz

#include "core/base/text.h"
#include "core/transcripts/formats.h"
#include "core/transcripts/json_entries.h"

#include <sqlite3.h>

#include <memory>

namespace sandpiper::transcripts {

namespace {

using UntrustedDatabase = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;

/// The agent wrote this file, so nothing in it may run, and reading it must end with the call.
UntrustedDatabase openUntrusted(const std::string &file, const Call &call)
{
    sqlite3 *opened = nullptr;
    sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOFOLLOW, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int feature :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
        sqlite3_db_config(opened, feature, 0, nullptr);
    sqlite3_drop_modules(opened, nullptr);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, maxLineBytes);
    const auto isOver = [](void *ofCall) { return static_cast<const Call *>(ofCall)->check() ? 0 : 1; };
    sqlite3_progress_handler(opened, 100, isOver, const_cast<Call *>(&call));
    sqlite3_exec(opened, "PRAGMA cell_size_check = ON", nullptr, nullptr, nullptr);
    return {opened, sqlite3_close};
}

void takeOpenCodePart(const std::string &id, JsonView part, const std::string &messageId, JsonView message,
                      Transcript &transcript)
{
    const Timestamp at = timeOf(part["time"].has("start") ? part["time"]["start"] : message["time"]["created"]);
    const bool isText =
        part["type"].text() == "text" && !part["synthetic"].isTrue() && !trimmed(part["text"].text()).empty();
    if (isText && message["role"].text() == "user")
        transcript.prompt(id, at, part["text"].text());
    // A reply is stored while it is still being written.
    else if (isText && (part["time"].has("end") || message["time"].has("completed")))
        transcript.reply(id, at, part["text"].text());

    const JsonView state = part["state"];
    if (part["type"].text() == "tool" && state["time"].has("start")) {
        const Timestamp began = timeOf(state["time"]["start"]);
        Entry &call = part["tool"].text() == "bash"
                          ? transcript.command(id, began, state["input"]["command"].text())
                          : transcript.tool(id, began, part["tool"].text(), targetIn(state["input"]));
        if (state["time"].has("end"))
            transcript.finish(call, timeOf(state["time"]["end"]), state["output"].text() + state["error"].text(),
                              state["metadata"]["exit"].integer(), state["status"].text() == "error");
    }

    const JsonView tokens = message["tokens"];
    transcript.countTokens(messageId, sumOfCounts({tokens["input"], tokens["cache"]["read"], tokens["cache"]["write"]}),
                           sumOfCounts({tokens["output"], tokens["reasoning"]}));
    if (transcript.folder.empty())
        transcript.folder = message["path"]["cwd"].text();
}

} // namespace

Transcript readOpenCodeDatabase(const std::string &file, const Call &call)
{
    Transcript transcript;
    const UntrustedDatabase database = openUntrusted(file, call);
    const auto takeRow = [](void *into, int, char **values, char **) {
        const auto text = [values](int column) { return std::string(values[column] ? values[column] : ""); };
        const Json part = parseJson(text(1)).value_or(Json());
        const Json message = parseJson(text(3)).value_or(Json());
        takeOpenCodePart(text(0), part, text(2), message, *static_cast<Transcript *>(into));
        return 0;
    };
    // Only these two tables are read, because others hold credentials. Ids sort by time.
    const int outcome = sqlite3_exec(
        database.get(),
        "SELECT part.id, part.data, message.id, message.data FROM message JOIN part ON message_id = message.id "
        "ORDER BY message.session_id, message.id, part.id",
        takeRow, &transcript, nullptr);
    // A later OpenCode keeps these tables, but writes to another.
    const auto stop = [](void *, int, char **, char **) { return 1; };
    const bool isLater =
        transcript.entries().empty()
        && sqlite3_exec(database.get(), "SELECT 1 FROM session_message", stop, nullptr, nullptr) == SQLITE_ABORT;
    transcript.isTruncated |= outcome != SQLITE_OK && transcript.isRecognised;
    transcript.isRecognised |= outcome == SQLITE_OK && !isLater;
    return transcript;
}

} // namespace sandpiper::transcripts

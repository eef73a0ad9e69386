// The file operations of the dialect before 0.2.30. They work in the running sandbox, and report a failure in a reply
// that is a success.

#include "core/agent/file_text.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/service/routes/operation.h"
#include "core/service/routes/text_forms.h"

#include <fmt/format.h>

#include <fnmatch.h>

#include <algorithm>

namespace sandpiper::service {
namespace {

constexpr size_t maxGrepMatches = 10'000;
constexpr size_t maxGlobCandidates = 500'000;

/// Holds the reply that is sent, and what is logged about it.
struct Done
{
    Json reply;
    std::string detail;
};

using OlderWork = std::function<Result<Done>(GuardedWorkspace &, Files &)>;

Result<WebReply> serveOlder(const Exchange &exchange, const std::string &name, const std::string &target,
                            const OlderWork &work, const std::function<Json(const Error &)> &failureForm)
{
    const std::shared_ptr<Operation> operation = SP_TRY(Operation::begin(exchange, name, target));
    Done done;
    const Result<void> outcome = SP_TRY(operation->inSandbox([&](SessionHandle &sandbox) -> Result<void> {
        GuardedWorkspace workspace = operation->workspaceOn(sandbox);
        workspace.setFindsLookalikes(true);
        done = SP_TRY(work(workspace, sandbox));
        return {};
    }));
    operation->setOutcome(outcome.has_value(), outcome ? done.detail : outcome.error().message);
    if (failedWith(outcome, ErrorKind::TimedOut) || failedWith(outcome, ErrorKind::Cancelled))
        return Failure(outcome.error());
    return jsonReply(outcome ? done.reply : failureForm(outcome.error()));
}

Json noEntries(const Error &)
{
    return Json::array();
}

Json olderEntry(const std::string &file, bool isFolder, std::optional<std::uint64_t> size)
{
    return {{"name", file.substr(file.rfind('/') + 1)},
            {"path", file},
            {"is_dir", isFolder},
            {"size", orNull(size)},
            {"modified_at", nullptr}};
}

/// Returns a path that was found, as it would be written from the folder as that was typed.
std::string asFoundFrom(const std::string &typed, const std::string &file, const GuardedWorkspace &workspace)
{
    const std::string below = path::relative(file, workspace.whole(typed));
    return below.empty() ? typed : typed.substr(0, typed.find_last_not_of('/') + 1) + "/" + below;
}

Result<WebReply> readLines(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    const LineWindow window = LineWindow::askedIn(body);
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        const std::string text =
            SP_TRY(window.of(SP_TRY(workspace.read(typed, exchange.parts.policy.maxReadBytes())), exchange.lasting()));
        return Done{{{"content", text}},
                    fmt::format("{} chars", std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }))};
    };
    return serveOlder(exchange, "read", typed, work,
                      [](const Error &why) { return Json{{"content", "Error: " + why.text()}}; });
}

Result<WebReply> readBytes(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        const std::string bytes = SP_TRY(workspace.read(typed, exchange.parts.policy.maxReadBytes()));
        return Done{{{"content_b64", encodeBase64(bytes)}}, fmt::format("{} bytes", bytes.size())};
    };
    return serveOlder(exchange, "read_bytes", typed, work, [](const Error &) { return Json{{"content_b64", ""}}; });
}

Result<WebReply> writeBytes(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    const std::string digits = body.text("content_b64");
    SP_TRY(body.finish());
    const std::optional<std::string> bytes = decodeBase64(digits);
    if (!bytes || encodeBase64(*bytes) != digits)
        return fail(ErrorKind::Invalid, "content_b64 is not base64.");
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        SP_TRY(workspace.write(typed, *bytes));
        return Done{{{"path", workspace.whole(typed)}, {"error", nullptr}}, fmt::format("{} bytes", bytes->size())};
    };
    return serveOlder(exchange, "write", typed, work,
                      [](const Error &why) { return Json{{"path", nullptr}, {"error", why.text()}}; });
}

Result<WebReply> replaceString(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    const std::string old = body.text("old_string");
    const std::string with = body.text("new_string");
    const bool replacesAll = body.flag("replace_all");
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        size_t count = 0;
        const auto replace = [&](std::string &text) {
            return replaceText(text, old, with, replacesAll).map([&count](size_t replaced) { count = replaced; });
        };
        SP_TRY(workspace.edit(typed, describeReplacement(old, with), exchange.parts.policy.maxReadBytes(),
                              [&](const std::string &bytes) { return withTextChanged(bytes, {}, replace); }));
        return Done{{{"path", workspace.whole(typed)}, {"error", nullptr}, {"occurrences", count}},
                    fmt::format("{} replaced", count)};
    };
    return serveOlder(exchange, "edit", typed, work, [](const Error &why) {
        return Json{{"path", nullptr}, {"error", why.text()}, {"occurrences", nullptr}};
    });
}

Result<WebReply> lookFor(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &files) -> Result<Done> {
        SP_TRY(workspace.admitGlance(typed));
        const Result<FileEntry> entry = files.stat(workspace.whole(typed), exchange.lasting().within(1min));
        if (!entry && !concernsOneFile(entry.error()))
            return Failure(entry.error());
        const bool exists = entry && entry->type == FileType::File;
        return Done{{{"exists", exists}}, exists ? "found" : "missing"};
    };
    return serveOlder(exchange, "exists", typed, work, [](const Error &) { return Json{{"exists", false}}; });
}

Result<WebReply> listFolder(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        Json entries = Json::array();
        for (const FileEntry &entry : SP_TRY(workspace.list(typed)).entries) {
            const std::string file = path::join(workspace.whole(typed), entry.name);
            entries.push_back(olderEntry(asFoundFrom(typed.empty() ? "." : typed, file, workspace),
                                         entry.type == FileType::Folder, entry.size));
        }
        return Done{entries, fmt::format("{} entries", entries.size())};
    };
    return serveOlder(exchange, "ls", typed, work, noEntries);
}

Result<WebReply> findFiles(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string pattern = body.text("pattern");
    const std::string typed = body.text("path", "/");
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        // As `find -path` has it: at any depth, and "*" crosses folders.
        const std::string anywhere = "*/" + pattern.substr(pattern.starts_with("**/") ? 3 : 0);
        const std::string root = trimmed(typed).empty() || trimmed(typed) == "/" ? "." : typed;
        const FileQuery everything{.searchesEverywhere = true, .maxMatches = maxGlobCandidates};
        Json entries = Json::array();
        for (const FileMatch &match : SP_TRY(workspace.search(root, everything, false)).matches) {
            const std::string file = asFoundFrom(root, match.file, workspace);
            if (fnmatch(anywhere.c_str(), file.c_str(), 0) == 0)
                entries.push_back(olderEntry(file.substr(file.starts_with("./") ? 2 : 0), false, std::nullopt));
        }
        return Done{entries, fmt::format("{} matches", entries.size())};
    };
    return serveOlder(exchange, "glob", pattern + " in " + typed, work, noEntries);
}

Result<WebReply> searchText(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string pattern = body.text("pattern");
    const std::string typed = body.text("path", "");
    const FileQuery query{.glob = body.text("glob", ""),
                          .text = "(?:" + fromBasicExpression(pattern) + ")",
                          .isPattern = true,
                          .searchesEverywhere = true,
                          .maxMatches = maxGrepMatches,
                          .maxLineLength = 2 * kibibyte};
    const bool skipsHidden = body.flag("ignore_hidden", true);
    SP_TRY(body.finish());
    const auto work = [&](GuardedWorkspace &workspace, Files &) -> Result<Done> {
        const std::string root = typed.empty() ? "." : typed;
        Json matches = Json::array();
        for (const FileMatch &match : SP_TRY(workspace.search(root, query, skipsHidden)).matches)
            matches.push_back({{"path", asFoundFrom(root, match.file, workspace)},
                               {"line_number", match.line},
                               {"line", match.text}});
        return Done{{{"matches", matches}, {"error", nullptr}}, fmt::format("{} matches", matches.size())};
    };
    return serveOlder(exchange, "grep", pattern, work, [](const Error &why) {
        return Json{{"matches", Json::array()}, {"error", "Error: " + why.text()}};
    });
}

} // namespace

Routes olderFileRoutes()
{
    const auto route = [](const std::string &name, auto handle, Route::Body body = Route::Body::Small) {
        return Route{"POST", "/sessions/{session_id}/" + name, Access::Session, Lane::Sandbox, handle, body};
    };
    return {route("read", readLines),
            route("read_bytes", readBytes),
            route("write", writeBytes, Route::Body::Large),
            route("edit", replaceString, Route::Body::Large),
            route("exists", lookFor),
            route("ls", listFolder),
            route("glob", findFiles),
            route("grep", searchText)};
}

} // namespace sandpiper::service

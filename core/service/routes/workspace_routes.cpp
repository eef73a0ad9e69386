// Stored workspaces, open or closed. Reading one wakes nothing and resets no clock. No link is followed or shown.

#include "core/agent/guarded_workspace.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/service/routes/route.h"
#include "core/service/routes/text_forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace sandpiper::service {
namespace {

constexpr size_t maxWorkspacesListed = 10'000;

struct TreeBounds
{
    std::string typed;
    std::int64_t depth = 0;
    size_t entries = 0;

    static TreeBounds askedIn(Fields &body)
    {
        return {body.text("path", "."), body.integer("max_depth", 6, 1, 64),
                static_cast<size_t>(body.integer("max_entries", 2000, 1, 100'000))};
    }
};

Result<void> checkKeepsWorkspaces(const Exchange &exchange)
{
    if (exchange.parts.settings.workspaceRoot.empty())
        return fail(ErrorKind::Conflict, "This service keeps no workspaces: it has no SANDBOXD_WORKSPACE_ROOT.");
    return {};
}

class StoredFiles
{
public:
    StoredFiles(const Exchange &exchange, const std::string &id)
        : m_exchange(exchange)
        , m_id(id)
        , m_files(exchange.parts.sandboxes.workspaceOf(id), exchange.parts.settings.workDir, RootedFiles::Links::Refuse)
        , m_workspace(m_files, guardFor(exchange.parts, exchange.caller), exchange.context(id),
                      {.stop = exchange.request.abandoned})
    {}

    Result<std::string> read(const std::string &typed)
    {
        const size_t limit = m_exchange.parts.policy.maxReadBytes();
        const std::string file = SP_TRY(locate(typed));
        Result<std::string> bytes = m_workspace.read(file, limit);
        if (failedWith(bytes, ErrorKind::TooLarge))
            return fail(ErrorKind::Invalid,
                        fmt::format("{} is over the read limit of {} bytes.", printable(typed), limit));
        if (!bytes && m_files.stat(file, {}).value_or(FileEntry{.type = FileType::File}).type == FileType::Other)
            return fail(ErrorKind::Invalid, bytes.error().message);
        return bytes ? bytes : inProtocolsTerms(bytes.error());
    }

    /// A listing cannot say that it is incomplete, so it fails instead.
    Result<WebReply> list(const std::string &typed)
    {
        const std::string folder = SP_TRY(locate(typed));
        const Result<Listing> listing = m_workspace.list(folder);
        if (!listing)
            return inProtocolsTerms(listing.error());
        if (listing->truncated || !std::ranges::all_of(listing->entries, isUtf8, &FileEntry::name))
            return problemReply(500,
                                "The folder holds too much, or a name that is not UTF-8. Its tree gives the rest.");
        Json entries = Json::array();
        for (const FileEntry &entry : listing->entries) {
            if (entry.type != FileType::Link)
                entries.push_back(describe(entry, path::join(folder, entry.name)));
        }
        return jsonReply(entries);
    }

    /// Breadth first.
    Result<Json> tree(const TreeBounds &bounds)
    {
        Json entries = Json::array();
        bool isTruncated = false;
        std::deque<std::pair<std::string, int>> pending = {{SP_TRY(locate(bounds.typed)), 1}};
        for (; !pending.empty(); pending.pop_front()) {
            const auto &[folder, depth] = pending.front();
            const Result<Listing> listing =
                depth == 1 ? m_workspace.list(folder) : m_workspace.listBelowAdmitted(folder, folder);
            if (!listing && depth == 1)
                return inProtocolsTerms(listing.error());
            isTruncated = isTruncated || !listing || listing->truncated;
            for (const FileEntry &entry : listing.value_or(Listing()).entries) {
                isTruncated = isTruncated || !isUtf8(entry.name);
                if (entry.type == FileType::Link || !isUtf8(entry.name))
                    continue;
                if (entries.size() == bounds.entries)
                    return Json{{"entries", entries}, {"truncated", true}};
                const std::string file = path::join(folder, entry.name);
                entries.push_back(describe(entry, file));
                if (entry.type == FileType::Folder && depth < bounds.depth)
                    pending.emplace_back(file, depth + 1);
                isTruncated = isTruncated || (entry.type == FileType::Folder && depth == bounds.depth);
            }
        }
        return Json{{"entries", entries}, {"truncated", isTruncated}};
    }

private:
    /// An absolute path that is not in the work directory is taken to start there.
    Result<std::string> locate(const std::string &typed)
    {
        SP_TRY(checkKeepsWorkspaces(m_exchange));
        if (!m_exchange.parts.sandboxes.hasWorkspace(m_id))
            return fail(ErrorKind::NotFound, m_id + " has no workspace.");
        const std::string &workDir = m_workspace.workDir();
        const std::string plain = path::resolve("/", typed);
        std::string file =
            typed.starts_with('/') && path::isWithin(plain, workDir) ? plain : path::resolve(workDir, "." + plain);
        if (std::ranges::count(split(typed, '/'), "..") > 0 || SP_TRY(m_files.followLinks({file}, {})).front() != file)
            return fail(ErrorKind::Invalid,
                        printable(typed) + " has a link or “..” in it, and could lead out of the workspace.");
        return file;
    }

    static Failure inProtocolsTerms(const Error &error)
    {
        const std::map<ErrorKind, ErrorKind> kinds = {{ErrorKind::Invalid, ErrorKind::NotFound},
                                                      {ErrorKind::Unsupported, ErrorKind::Invalid}};
        return fail(kinds.contains(error.kind) ? kinds.at(error.kind) : error.kind, error.message);
    }

    Json describe(const FileEntry &entry, const std::string &file) const
    {
        const bool isFolder = entry.type == FileType::Folder;
        return {{"name", entry.name},
                {"path", path::relative(file, m_workspace.workDir())},
                {"is_dir", isFolder},
                {"size", isFolder ? Json() : Json(entry.size.value_or(0))},
                {"modified_at", isFolder || !entry.modified ? Json() : Json(formatUtc(*entry.modified))}};
    }

    const Exchange &m_exchange;
    std::string m_id;
    RootedFiles m_files;
    GuardedWorkspace m_workspace;
};

Result<WebReply> listStored(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    SP_TRY(body.finish());
    return StoredFiles(exchange, exchange.sessionId()).list(typed);
}

Result<WebReply> readStoredLines(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    const LineWindow window = LineWindow::askedIn(body);
    SP_TRY(body.finish());
    const Result<std::string> text =
        window.of(SP_TRY(StoredFiles(exchange, exchange.sessionId()).read(typed)), exchange.lasting());
    if (!text)
        return fail(ErrorKind::Invalid, text.error().text());
    return jsonReply({{"content", *text}});
}

Result<WebReply> readStoredBytes(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::string typed = body.text("path");
    SP_TRY(body.finish());
    const std::string bytes = SP_TRY(StoredFiles(exchange, exchange.sessionId()).read(typed));
    return jsonReply({{"content_b64", encodeBase64(bytes)}});
}

Result<WebReply> showTree(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const TreeBounds bounds = TreeBounds::askedIn(body);
    SP_TRY(body.finish());
    return StoredFiles(exchange, exchange.sessionId()).tree(bounds).map(jsonReply);
}

Result<WebReply> showTrees(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    const std::vector<std::string> ids = body.texts("sessions");
    body.require(ids.size() <= 100 && std::ranges::all_of(ids, isSessionId), "sessions", "It must be at most 100 ids.");
    TreeBounds bounds = TreeBounds::askedIn(body);
    SP_TRY(body.finish());
    // The whole answer is held in memory.
    constexpr size_t maxInAll = 500'000;
    bounds.entries = std::min(bounds.entries, maxInAll / ids.size());

    Json results = Json::array();
    for (const std::string &id : ids) {
        const Result<Json> tree = StoredFiles(exchange, id).tree(bounds);
        results.push_back({{"session_id", id},
                           {"tree", tree.value_or(Json())},
                           {"error", tree ? Json() : Json(tree.error().message)},
                           {"status_code", tree ? Json() : Json(failureReply(tree.error()).status)}});
    }
    return jsonReply({{"results", results}});
}

Result<WebReply> listWorkspaces(const Exchange &exchange)
{
    SP_TRY(checkKeepsWorkspaces(exchange));
    const std::map<std::string, Timestamp> stored = SP_TRY(exchange.parts.sandboxes.workspaces());
    std::vector<std::pair<std::string, Timestamp>> latest(stored.begin(), stored.end());
    std::ranges::stable_sort(latest, std::greater(), [](const auto &one) { return one.second; });
    latest.resize(std::min(latest.size(), maxWorkspacesListed));
    std::map<std::string, SessionRecord> closed;
    for (const SessionRecord &record : SP_TRY(exchange.parts.store->sessions(StateStore::Which::Closed)))
        closed[record.id] = record;

    Json rows = Json::array();
    for (const auto &[id, started] : latest) {
        const Result<SessionView> open = exchange.parts.pool.view(id);
        const SessionRecord &record = open ? open->record : closed[id];
        rows.push_back({{"session_id", id},
                        {"open", exchange.parts.pool.knows(id)},
                        {"runtime", orNull(record.runtime)},
                        {"tenant", orNull(record.tenant)},
                        {"started_at", secondsOf(started)},
                        {"closed_at", record.stage == Stage::Closed ? Json(secondsOf(record.lastActive)) : Json()}});
    }
    return jsonReply({{"workspaces", rows}, {"truncated", stored.size() > latest.size()}});
}

} // namespace

Routes workspaceRoutes()
{
    return {
        {"GET", "/workspaces", Access::Service, Lane::Control, listWorkspaces},
        {"POST", "/workspaces/trees", Access::Service, Lane::Sandbox, showTrees},
        {"POST", "/workspaces/{session_id}/ls", Access::Service, Lane::Sandbox, listStored},
        {"POST", "/workspaces/{session_id}/read", Access::Service, Lane::Sandbox, readStoredLines},
        {"POST", "/workspaces/{session_id}/read_bytes", Access::Service, Lane::Sandbox, readStoredBytes},
        {"POST", "/workspaces/{session_id}/tree", Access::Service, Lane::Sandbox, showTree},
    };
}

} // namespace sandpiper::service

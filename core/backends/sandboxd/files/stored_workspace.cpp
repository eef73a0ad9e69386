#include "core/backends/sandboxd/files/stored_workspace.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/remote_walk.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper::sandboxd {
namespace {

constexpr std::string_view useLiveFiles = "Read the live files of the running session instead.";

Failure notStored(const std::string &file, const std::string &why)
{
    return fail(ErrorKind::Unsupported, printable(file) + " " + why, {}, std::string(useLiveFiles));
}

Failure storedIsReadOnly()
{
    return fail(ErrorKind::Unsupported, "The stored workspace is read-only.");
}

Listing storedListingIn(JsonView entries)
{
    Listing listing;
    for (const JsonView reported : entries.items()) {
        FileEntry entry{.name = reported["name"].text(),
                        .type = reported["is_dir"].isTrue() ? FileType::Folder : FileType::File,
                        .modified = parseTimestamp(reported["modified_at"].text())};
        if (const std::optional<std::int64_t> size = reported["size"].integer(); size >= 0)
            entry.size = *size;
        if (path::isPlainName(entry.name) && listing.entries.size() < Listing::maxEntries)
            listing.entries.push_back(std::move(entry));
        else
            listing.truncated = true;
    }
    return listing;
}

} // namespace

StoredWorkspace::StoredWorkspace(const SessionLink &link)
    : m_link(link)
{}

Result<Response> StoredWorkspace::ask(const std::string &route, const std::string &file, Json body, const Call &call)
{
    // The service would take such a path for one inside.
    if (!path::isWithin(file, m_link.info.workDir))
        return notStored(file, "is outside the stored workspace, which is " + printable(m_link.info.workDir) + ".");
    if (!isUtf8(file))
        return notStored(file, "is not a UTF-8 name, which the stored workspace cannot reach.");
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    if (!facts->hasWorkspaceRoute(route))
        return notStored(file, "cannot be read exactly from the stored workspace before sandboxd 0.2.25.");

    body["path"] = "./" + path::relative(file, m_link.info.workDir);
    return m_link.server->client().ask({.method = "POST",
                                        .target = fmt::format("/workspaces/{}/{}", m_link.info.id, route),
                                        .body = body,
                                        .timeout = 2min,
                                        .maxBytes = 2 * facts->maxReadBytes() + 32 * mebibyte},
                                       call);
}

/// The service says "not found" of a file as well.
Result<Listing> StoredWorkspace::listOrMiss(const std::string &folder, const Call &call)
{
    const Response answer = SP_TRY(ask("ls", folder, Json::object(), call));
    if (answer.status == 400 && answer.reason())
        return notStored(folder, "is a link, which the stored workspace does not follow.");
    if (answer.status == 500)
        return fail(ErrorKind::Failed, "The service failed to list " + printable(folder) + ".",
                    "this happens if it lacks read permission, or a name is not UTF-8", std::string(useLiveFiles));
    Result<Json> listed = answer.json();
    if (failedWith(listed, ErrorKind::NotFound))
        return noSuchFile(folder);
    const Json entries = SP_TRY(std::move(listed));
    if (!entries.is_array())
        return fail(ErrorKind::Malformed, "The service's listing could not be understood.");
    return storedListingIn(entries);
}

Result<Listing> StoredWorkspace::list(const std::string &folder, const Call &call)
{
    Result<Listing> listing = listOrMiss(folder, call);
    if (failedWith(listing, ErrorKind::NotFound) && folder != m_link.info.workDir && stat(folder, call))
        return notAFolder(folder);
    return listing;
}

Result<FileEntry> StoredWorkspace::stat(const std::string &file, const Call &call)
{
    if (file == m_link.info.workDir || !path::isWithin(file, m_link.info.workDir)) {
        SP_TRY(listOrMiss(file, call));
        return FileEntry{.name = path::name(file), .type = FileType::Folder};
    }
    Result<Listing> siblings = listOrMiss(path::parent(file), call);
    if (failedWith(siblings, ErrorKind::NotFound))
        return noSuchFile(file);
    const Listing listing = SP_TRY(std::move(siblings));
    const auto found = std::ranges::find(listing.entries, path::name(file), &FileEntry::name);
    if (found == listing.entries.end())
        return noSuchFile(file);
    return *found;
}

Result<void> StoredWorkspace::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const Response answer = SP_TRY(ask("read_bytes", file, Json::object(), call));
    if (answer.status == 400 && contains(answer.reason().value_or(""), "read limit")) {
        // The older dialect holds live files to the same limit.
        const bool liveFilesHelp = SP_TRY(m_link.server->facts(call))->speaksRun();
        const std::string orLive = liveFilesHelp ? ", or start the session and read its live files (--live)" : "";
        return fail(ErrorKind::TooLarge, printable(file) + " is larger than the service reads from a stored workspace.",
                    *answer.reason(), "Raise “Largest file read” (max_read_bytes) in its policy" + orLive + ".");
    }
    if (answer.status == 400 && answer.reason())
        return notStored(file, "is a link or a special file, which the stored workspace does not read.");
    Result<Json> encoded = answer.json();
    if (failedWith(encoded, ErrorKind::NotFound)) {
        const FileType type = SP_TRY(stat(file, call)).type;
        return notARegularFile(file, type == FileType::Folder ? type : FileType::Other);
    }

    const Json contents = SP_TRY(std::move(encoded));
    const JsonView digits = JsonView(contents)["content_b64"];
    const std::optional<std::string> bytes = digits.isText() ? decodeBase64(digits.text()) : std::nullopt;
    if (!bytes)
        return fail(ErrorKind::Malformed, "What the service sent for " + printable(file) + " could not be understood.");
    call.report(std::min<std::uint64_t>(bytes->size(), limit));
    return sink(std::string_view(*bytes).substr(0, limit));
}

Result<void> StoredWorkspace::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return walkInParallel(*this, root, visitor, call);
}

Result<void> StoredWorkspace::write(const std::string &, const Content &, const Call &)
{
    return storedIsReadOnly();
}

Result<void> StoredWorkspace::edit(const FileEdit &, const Call &)
{
    return storedIsReadOnly();
}

} // namespace sandpiper::sandboxd

// The newer dialect's files/ routes, which work on the stored workspace and so wake nothing. Whatever they cannot do as
// the sandbox would, such as following a link, is answered 409, and the client then uses a command.

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/service/routes/operation.h"

#include <algorithm>

namespace sandpiper::service {
namespace {

struct NativeUse
{
    GuardedWorkspace &workspace;
    Files &files;
    const std::string &file;
    const Exchange &exchange;
};

struct NativeRoute
{
    const char *name;
    bool writes = false;
    Result<WebReply> (*work)(const NativeUse &) = nullptr;
    std::optional<ToolOperation> judgedAs; ///< Where it is left to a command.
};

Failure leftToCommand(const std::string &why)
{
    return fail(ErrorKind::Unsupported, why);
}

Result<void> checkNativePath(const std::string &typed, const std::string &workDir)
{
    if (!typed.starts_with('/'))
        return fail(ErrorKind::Malformed, "The path must be absolute.");
    const std::vector<std::string> names = split(typed, '/');
    if (!path::isWithin(path::resolve("/", typed), workDir) || !std::ranges::all_of(names, path::isPlainName))
        return leftToCommand("Only a plain path in the work directory is handled directly.");
    return {};
}

/// Returns the name of the exception that the client should raise, or an empty string if it should use a command
/// instead.
std::string exceptionFor(const Error &error, const NativeRoute &route, const Result<FileEntry> &present)
{
    // The clients know no exception for a refusal, but pass this one's message on.
    if (error.kind == ErrorKind::Malformed || isRefusal(error))
        return "ValueError";
    if (error.kind == ErrorKind::NotFound)
        return "FileNotFoundError";
    const bool isSpecial = present && present->type == FileType::Other && route.name != std::string_view("ls");
    if (error.kind != ErrorKind::Invalid || isSpecial)
        return {};
    if (present && present->type == FileType::Folder)
        return "IsADirectoryError";
    return present && route.name == std::string_view("mkdir") ? "FileExistsError" : "NotADirectoryError";
}

Result<WebReply> serveNatively(const Exchange &exchange, const NativeRoute &route, const std::string &typed)
{
    const Settings &settings = exchange.parts.settings;
    if (route.writes ? !settings.writesNatively() : !settings.readsNatively())
        return fail(ErrorKind::Conflict, "This service does not do that directly; use a command.");
    const std::shared_ptr<Operation> operation = SP_TRY(Operation::begin(exchange, route.name, typed));
    RootedFiles files(exchange.parts.sandboxes.workspaceOf(exchange.sessionId()), settings.workDir,
                      RootedFiles::Links::Refuse);
    GuardedWorkspace workspace = operation->workspaceOn(files);
    const std::string file = path::resolve("/", typed);

    bool isBegun = false;
    Result<WebReply> reply = checkNativePath(typed, settings.workDir).and_then([&]() -> Result<WebReply> {
        // A link itself can be removed.
        const std::string way = route.name == std::string_view("remove") ? path::parent(file) : file;
        if (SP_TRY(files.followLinks({way}, {})).front() != way)
            return leftToCommand("The path has a link in it.");
        isBegun = true;
        return route.work({workspace, files, file, exchange});
    });
    // The rules for commands deny by path, but do not ask by it.
    if (failedWith(reply, ErrorKind::Unsupported) && route.judgedAs && !isBegun) {
        const Result<std::string> admitted = workspace.admit(
            *route.judgedAs, typed, route.name == std::string_view("write") ? exchange.request.body : "");
        if (!admitted && isRefusal(admitted.error()))
            reply = Failure(admitted.error());
    }
    operation->setOutcome(reply.has_value(), {});
    if (reply)
        return reply;
    const Error &error = reply.error();
    const std::string exception = exceptionFor(error, route, files.stat(file, {}));
    if (exception.empty()) {
        operation->setOutcome(false, "via the sandbox");
        return problemReply(409, error.message);
    }
    const bool isMissing = error.kind == ErrorKind::NotFound;
    operation->setOutcome(false, isRefusal(error) ? error.message : isMissing ? "not found" : exception);
    return WebReply{isMissing ? 404 : 400,
                    toJsonText({{"detail", {{"error", exception}, {"message", error.message}}}})};
}

Result<Json> nativeEntry(const FileEntry &entry, const std::string &file)
{
    if ((entry.type != FileType::File && entry.type != FileType::Folder) || !isUtf8(file))
        return leftToCommand(printable(file) + " is a link, is special, or has a name that is not UTF-8.");
    return Json{{"name", entry.name},
                {"path", file},
                {"is_dir", entry.type == FileType::Folder},
                {"size", orNull(entry.size)},
                {"modified_at", nullptr}};
}

Result<WebReply> readNatively(const NativeUse &use)
{
    std::string bytes = SP_TRY(use.workspace.read(use.file, use.exchange.parts.policy.maxReadBytes()));
    return WebReply{200, std::move(bytes), "application/octet-stream"};
}

Result<WebReply> writeNatively(const NativeUse &use)
{
    return use.workspace.write(use.file, std::move(use.exchange.request.body)).map(emptyReply);
}

Result<WebReply> statNatively(const NativeUse &use)
{
    SP_TRY(use.workspace.admitGlance(use.file));
    return nativeEntry(SP_TRY(use.files.stat(use.file, {})), use.file).map(jsonReply);
}

Result<WebReply> listNatively(const NativeUse &use)
{
    Listing listing = SP_TRY(use.workspace.list(use.file));
    if (listing.truncated)
        return leftToCommand("The folder holds too much to list directly.");
    std::ranges::sort(listing.entries, {}, &FileEntry::name);
    Json entries = Json::array();
    for (const FileEntry &entry : listing.entries)
        entries.push_back(SP_TRY(nativeEntry(entry, path::join(use.file, entry.name))));
    return jsonReply(entries);
}

Result<WebReply> resolveNatively(const NativeUse &use)
{
    return jsonReply({{"path", use.file}});
}

Result<WebReply> makeFolderNatively(const NativeUse &use)
{
    return makeFolders(use.files, SP_TRY(use.workspace.admit(ToolOperation::Write, use.file)), {}).map(emptyReply);
}

Result<WebReply> removeNatively(const NativeUse &use)
{
    if (use.file == use.workspace.workDir())
        return fail(ErrorKind::Malformed, "The work directory cannot be removed.");
    SP_TRY(use.workspace.admitRemoval(use.file));
    return use.files.edit({FileEdit::RemoveTree, use.file}, use.exchange.lasting()).map(emptyReply);
}

Result<WebReply> serveNativeRoute(const Exchange &exchange)
{
    static const std::map<std::string, NativeRoute> routes = {
        {"read", {"read", false, readNatively, ToolOperation::Read}},
        {"write", {"write", true, writeNatively, ToolOperation::Write}},
        {"stat", {"stat", false, statNatively}},
        {"list", {"ls", false, listNatively, ToolOperation::List}},
        {"realpath", {"realpath", false, resolveNatively}},
        {"mkdir", {"mkdir", true, makeFolderNatively, ToolOperation::Write}},
        {"remove", {"remove", true, removeNatively, ToolOperation::Write}},
    };
    const std::string name = split(exchange.request.path, '/').back();
    Fields given = name == "write" ? Fields::inQuery(exchange.request) : Fields::inBody(exchange.request);
    const std::string typed = given.text("path");
    SP_TRY(given.finish());
    return serveNatively(exchange, routes.at(name), typed);
}

} // namespace

Routes nativeFileRoutes()
{
    Routes routes;
    for (const std::string name : {"read", "write", "stat", "list", "realpath", "mkdir", "remove"})
        routes.push_back({"POST", "/sessions/{session_id}/files/" + name, Access::Session, Lane::Sandbox,
                          serveNativeRoute, name == "write" ? Route::Body::File : Route::Body::Small});
    return routes;
}

} // namespace sandpiper::service

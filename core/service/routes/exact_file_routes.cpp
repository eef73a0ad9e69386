// Files as the running sandbox has them, with links, modes and names that are not UTF-8. The console and the agent
// tools use these where a script would be judged as a command.

#include "core/base/text.h"
#include "core/protocol/exact_wire.h"
#include "core/service/routes/exact_tree_work.h"
#include "core/service/routes/operation.h"

namespace sandpiper::service {
namespace {

Result<Json> listExactly(const ExactUse &use)
{
    const Listing listing = SP_TRY(use.workspace.list(use.file()));
    Json entries = Json::array();
    for (const FileEntry &entry : listing.entries)
        entries.push_back(exact_wire::entryToJson(entry));
    return Json{{"entries", entries}, {"truncated", listing.truncated}};
}

Result<Json> statExactly(const ExactUse &use)
{
    SP_TRY(use.workspace.admitGlance(use.file()));
    return use.files.stat(use.workspace.whole(use.file()), use.workspace.call()).map(exact_wire::entryToJson);
}

Result<Json> resolveExactly(const ExactUse &use)
{
    const std::vector<std::string> followed = SP_TRY(use.files.followLinks(use.paths, use.workspace.call()));
    return Json{{"paths", exact_wire::pathsToJson(followed)}};
}

Result<Json> readExactly(const ExactUse &use)
{
    const std::string file = SP_TRY(use.workspace.admit(ToolOperation::Read, use.file()));
    const auto limit = static_cast<std::uint64_t>(use.body["limit"].integer().value_or(-1));
    const auto readStart = [&](std::uint64_t maximum, const ByteSink &sink) {
        return use.files.readFrom(file, use.body["offset"].positive().value_or(0), std::min(maximum, limit), sink,
                                  use.workspace.call());
    };
    const std::string bytes = SP_TRY(readWholeFile(readStart, use.maxReadBytes));
    return Json{{"content_b64", encodeBase64(bytes)}};
}

Result<Json> writeExactly(const ExactUse &use)
{
    std::optional<std::string> bytes = decodeBase64(use.body["content_b64"].text());
    if (!bytes || !use.body["content_b64"].isText())
        return fail(ErrorKind::Invalid, "content_b64 is not base64.");
    const std::string file = SP_TRY(use.workspace.admit(ToolOperation::Write, use.file(), *bytes));
    Content content = Content::of(std::move(*bytes));
    content.executable = use.body["executable"].isTrue();
    SP_TRY(use.files.write(file, content, use.workspace.call()));
    return Json::object();
}

Result<Json> makeFolderExactly(const ExactUse &use)
{
    SP_TRY(use.workspace.admit(ToolOperation::Write, use.file()));
    SP_TRY(use.files.edit({FileEdit::MakeFolder, use.workspace.whole(use.file())}, use.workspace.call()));
    return Json::object();
}

const std::map<std::string, Result<Json> (*)(const ExactUse &)> exactWork = {
    {"list", listExactly},     {"stat", statExactly},          {"realpath", resolveExactly},
    {"read", readExactly},     {"write", writeExactly},        {"mkdir", makeFolderExactly},
    {"tree", listTreeExactly}, {"read_many", readManyExactly}, {"write_many", writeManyExactly}};

Result<WebReply> serveExactly(const Exchange &exchange)
{
    Fields body = Fields::inBody(exchange.request);
    body.require(!body.texts("paths").empty(), "paths", "It must name a path.");
    const bool mayAsk = body.flag("may_ask", true);
    SP_TRY(body.finish());
    const std::vector<std::string> paths = SP_TRY(exact_wire::pathsIn(JsonView(body.all())["paths"]));

    const std::string name = split(exchange.request.path, '/').back();
    const std::shared_ptr<Operation> operation = SP_TRY(Operation::begin(exchange, name, printable(paths.front())));
    Json reply;
    const Result<void> outcome = SP_TRY(operation->inSandbox([&](SessionHandle &sandbox) -> Result<void> {
        GuardedWorkspace workspace = operation->workspaceOn(sandbox);
        workspace.setMayAsk(mayAsk);
        const size_t maxReadBytes = exchange.parts.policy.maxReadBytes();
        reply = SP_TRY(exactWork.at(name)({workspace, sandbox, paths, body.all(), maxReadBytes}));
        return {};
    }));
    operation->setOutcome(outcome.has_value(), outcome ? "" : outcome.error().message);
    return jsonReply(outcome ? reply : Json{{"error", exact_wire::errorToJson(outcome.error())}});
}

} // namespace

Routes exactFileRoutes()
{
    Routes routes;
    for (const auto &[name, work] : exactWork)
        routes.push_back({"POST", "/sessions/{session_id}/exact/" + name, Access::Session, Lane::Sandbox, serveExactly,
                          work == writeExactly || work == writeManyExactly ? Route::Body::Large : Route::Body::Small});
    return routes;
}

} // namespace sandpiper::service

#include "core/backends/sandboxd/files/exact_route_files.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/protocol/exact_wire.h"

namespace sandpiper::sandboxd {
namespace {

constexpr size_t maxExactWriteSize = 32 * mebibyte;

Failure garbledExactAnswer()
{
    return fail(ErrorKind::Malformed, "The service's answer could not be understood.");
}

} // namespace

ExactRouteFiles::ExactRouteFiles(const SessionLink &link, Files &otherwise)
    : m_link(link)
    , m_otherwise(otherwise)
{}

Result<bool> ExactRouteFiles::isRuled(const Call &call) const
{
    const std::shared_ptr<const ServerInfo> facts = SP_TRY(m_link.server->facts(call));
    return facts->isUnderRules();
}

Result<Json> ExactRouteFiles::ask(const std::string &operation, const std::vector<std::string> &files, Json body,
                                  const Call &call) const
{
    SP_TRY(m_link.checkAwake(call));
    m_link.announceFileOperation(operation, printable(files.front()));
    body["paths"] = exact_wire::pathsToJson(files);
    body["may_ask"] = m_mayAskOperator;
    // The service decides how long a person has to answer.
    Json answer = SP_TRY(m_link.server->client().json({.method = "POST",
                                                       .target = m_link.target("exact/" + operation),
                                                       .body = std::move(body),
                                                       .timeout = 24h,
                                                       .maxBytes = 512 * mebibyte,
                                                       .changesSomething = operation == "write"},
                                                      call));
    if (JsonView(answer).has("error"))
        return Failure(exact_wire::errorIn(JsonView(answer)["error"]));
    return answer;
}

Result<Listing> ExactRouteFiles::list(const std::string &folder, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.list(folder, call);
    const Json answer = SP_TRY(ask("list", {folder}, {}, call));
    Listing listing{.truncated = JsonView(answer)["truncated"].isTrue()};
    for (const JsonView entry : JsonView(answer)["entries"].items()) {
        if (!path::isPlainName(listing.entries.emplace_back(exact_wire::entryIn(entry)).name))
            return garbledExactAnswer();
    }
    return listing;
}

Result<FileEntry> ExactRouteFiles::stat(const std::string &file, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.stat(file, call);
    const Json answer = SP_TRY(ask("stat", {file}, {}, call));
    return exact_wire::entryIn(answer);
}

Result<void> ExactRouteFiles::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.read(file, limit, sink, call);
    const Result<Json> answer = ask("read", {file}, {{"limit", std::min<std::uint64_t>(limit, INT32_MAX)}}, call);
    if (failedWith(answer, ErrorKind::TooLarge))
        return m_otherwise.read(file, limit, sink, call);
    if (!answer)
        return Failure(answer.error());
    const std::optional<std::string> bytes = decodeBase64(JsonView(*answer)["content_b64"].text());
    if (!bytes || bytes->size() > limit)
        return garbledExactAnswer();
    call.report(bytes->size());
    return sink(*bytes);
}

Result<void> ExactRouteFiles::write(const std::string &file, const Content &content, const Call &call)
{
    if (!SP_TRY(isRuled(call)) || content.size > maxExactWriteSize)
        return m_otherwise.write(file, content, call);
    std::string bytes;
    SP_TRY(pump(content.source(), collectInto(bytes, maxExactWriteSize), call));
    SP_TRY(ask("write", {file}, {{"content_b64", encodeBase64(bytes)}, {"executable", content.executable}}, call));
    return {};
}

Result<void> ExactRouteFiles::edit(const FileEdit &change, const Call &call)
{
    if (!SP_TRY(isRuled(call)) || change.kind != FileEdit::MakeFolder)
        return m_otherwise.edit(change, call);
    SP_TRY(ask("mkdir", {change.file}, {}, call));
    return {};
}

Result<void> ExactRouteFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.walk(root, visitor, call);
    // A search must not ask for approval of each file.
    ExactRouteFiles unasking(m_link, m_otherwise);
    unasking.m_mayAskOperator = false;
    return unasking.Files::walk(root, visitor, call);
}

Result<std::vector<std::string>> ExactRouteFiles::followLinks(std::vector<std::string> files, const Call &call)
{
    if (files.empty() || !SP_TRY(isRuled(call)))
        return m_otherwise.followLinks(std::move(files), call);
    const Json answer = SP_TRY(ask("realpath", files, {}, call));
    std::vector<std::string> followed = SP_TRY(exact_wire::pathsIn(JsonView(answer)["paths"]));
    if (followed.size() != files.size())
        return garbledExactAnswer();
    return followed;
}

} // namespace sandpiper::sandboxd

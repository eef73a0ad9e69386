#include "core/backends/sandboxd/files/exact_route_files.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/remote_walk.h"
#include "core/protocol/exact_wire.h"

#include <algorithm>
#include <utility>

namespace sandpiper::sandboxd {
namespace {

constexpr size_t maxExactWriteSize = 32 * mebibyte;
constexpr size_t maxFilesTogether = 2000;

Failure garbledExactAnswer()
{
    return fail(ErrorKind::Malformed, "The service's answer could not be understood.");
}

TreeListing treeListingIn(const Json &answer)
{
    TreeListing listing;
    for (const JsonView entry : JsonView(answer)["entries"].items()) {
        listing.entries.push_back(exact_wire::entryIn(entry));
        if (entry["unlisted"].isTrue())
            listing.unlisted.insert(listing.entries.back().name);
    }
    for (const JsonView missed : JsonView(answer)["missed"].items())
        listing.missed.emplace(decodeBase64(missed["name"].text()).value_or(""), exact_wire::errorIn(missed["error"]));
    return listing;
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

Result<bool> ExactRouteFiles::takesTrees(const Call &call) const
{
    return SP_TRY(m_link.server->facts(call))->hasSessionRoute("exact/tree");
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
                                                       .changesSomething = operation.starts_with("write")},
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
    return readFrom(file, 0, limit, sink, call);
}

Result<void> ExactRouteFiles::readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit,
                                       const ByteSink &sink, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.readFrom(file, offset, limit, sink, call);
    // A service that has no routes for trees would ignore an offset.
    if (offset > 0 && !SP_TRY(takesTrees(call)))
        return Files::readFrom(file, offset, limit, sink, call);
    const Result<Json> answer =
        ask("read", {file}, {{"offset", offset}, {"limit", std::min<std::uint64_t>(limit, INT32_MAX)}}, call);
    if (failedWith(answer, ErrorKind::TooLarge))
        return m_otherwise.readFrom(file, offset, limit, sink, call);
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

Result<BatchFailures> ExactRouteFiles::apply(const std::string &root, FileBatch batch, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.apply(root, std::move(batch), call);
    if (!SP_TRY(takesTrees(call)))
        return Files::apply(root, std::move(batch), call);

    // The exact routes make only files and folders. The rest is one command before them and one after.
    FileBatch removals{.removals = std::exchange(batch.removals, {})};
    FileBatch rest;
    for (FileBatch::Item &item : batch.items) {
        if (item.type == FileType::Link)
            rest.items.push_back(item);
        else if (item.permissions && item.type == FileType::File)
            rest.modes.push_back({item.file, *std::exchange(item.permissions, std::nullopt)});
    }
    std::ranges::stable_sort(rest.modes, {}, &FileBatch::Mode::permissions);
    std::ranges::move(std::exchange(batch.modes, {}), std::back_inserter(rest.modes));

    BatchRun run(root, std::move(batch), call);
    SP_TRY(run.makeRoot(*this));
    run.hasRoot = true;
    for (const auto &[file, why] :
         removals.isEmpty() ? BatchFailures() : SP_TRY(m_otherwise.apply(root, removals, run.call)))
        SP_TRY(run.fail(file, why));
    std::erase_if(run.left.items, [](const FileBatch::Item &item) { return item.type == FileType::Link; });
    SP_TRY(writeMany(run));
    BatchFailures failures = SP_TRY(run.finishOneByOne(*this));

    std::erase_if(rest.modes, [&failures](const FileBatch::Mode &mode) { return failures.contains(mode.file); });
    std::erase_if(rest.items, [&failures](const FileBatch::Item &link) {
        if (failures.contains(path::above(link.file)))
            failures.emplace(link.file, failures.at(path::above(link.file)));
        return failures.contains(link.file);
    });
    if (!rest.isEmpty())
        failures.merge(SP_TRY(m_otherwise.apply(root, std::move(rest), call.quietly())));
    return failures;
}

Result<void> ExactRouteFiles::writeMany(BatchRun &run) const
{
    std::vector<FileBatch::Item> &all = run.left.items;
    std::vector<bool> isDone(all.size());
    for (size_t next = 0; next < all.size();) {
        std::vector<std::string> paths = {run.root};
        std::vector<size_t> places;
        Json items = Json::array();
        size_t size = 0;
        for (; next < all.size() && places.size() < maxFilesTogether && size < 8 * mebibyte; ++next) {
            Json item = Json::object();
            if (run.hasFailed(all[next].file))
                continue;
            if (all[next].type == FileType::File) {
                const std::optional<BatchRun::LoadedFile> file = SP_TRY(run.load(all[next]));
                if (!file)
                    continue;
                item = {{"content_b64", encodeBase64(file->bytes)}, {"executable", file->isExecutable}};
                size += file->bytes.size();
            }
            paths.push_back(path::join(run.root, all[next].file));
            places.push_back(next);
            items.push_back(std::move(item));
        }
        const Json answer = SP_TRY(
            ask("write_many", paths, {{"items", std::move(items)}, {"replaces", run.left.replacesFiles}}, run.call));
        const std::vector<std::string> outcomes = JsonView(answer)["outcomes"].texts();
        if (outcomes.size() != places.size())
            return garbledExactAnswer();
        for (size_t index = 0; index < places.size(); ++index) {
            isDone[places[index]] = outcomes[index] != "left";
            if (outcomes[index] == "exists")
                SP_TRY(run.fail(all[places[index]].file, alreadyExists(paths[index + 1]).value()));
        }
        run.addProgress(size);
    }
    eraseFlagged(all, isDone);
    return {};
}

Result<void> ExactRouteFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    if (!SP_TRY(isRuled(call)))
        return m_otherwise.walk(root, visitor, call);
    // A search must not ask for approval of each file.
    ExactRouteFiles unasking(m_link, m_otherwise);
    unasking.m_mayAskOperator = false;
    if (!SP_TRY(takesTrees(call)))
        return walkInParallel(unasking, root, visitor, call);

    const auto fetch = [&](std::span<BulkReader::Wanted> wanted, const Call &asking) -> Result<void> {
        std::vector<std::string> paths = {root};
        for (const BulkReader::Wanted &file : wanted)
            paths.push_back(path::join(root, file.entry->name));
        const Result<Json> answer = unasking.ask("read_many", paths, {}, asking);
        if (!answer)
            return concernsOneFile(answer.error()) ? Result<void>() : Failure(answer.error());
        const std::vector<JsonView> contents = JsonView(*answer)["contents_b64"].items();
        for (size_t place = 0; place < std::min(wanted.size(), contents.size()); ++place)
            wanted[place].contents = contents[place].isText() ? decodeBase64(contents[place].text()) : std::nullopt;
        return {};
    };
    TreeListing listing = SP_TRY(unasking.ask("tree", {root}, {{"avoids", visitor.avoids}}, call).map(treeListingIn));
    return visitListing(unasking, root, std::move(listing), {.fetch = fetch, .maxFiles = maxFilesTogether}, visitor,
                        call);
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

#include "core/service/routes/exact_tree_work.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/protocol/exact_wire.h"

#include <algorithm>
#include <set>

namespace sandpiper::service {
namespace {

constexpr size_t maxTreeEntries = 100'000;
constexpr size_t maxPathsTogether = 2000;
constexpr size_t maxBytesTogether = 16 * mebibyte;

/// Returns the places of the paths after the first that lie below it, have no link on the way, and are allowed. Each is
/// given by its path from the first.
Result<std::map<std::string, size_t>> admittedAmong(const ExactUse &use, ToolOperation operation)
{
    if (use.paths.size() > maxPathsTogether + 1)
        return fail(ErrorKind::TooLarge, "A request can name at most " + counted(maxPathsTogether, "file") + ".");
    const std::vector<std::string> real = SP_TRY(use.files.followLinks(use.paths, use.workspace.call()));
    std::map<std::string, size_t> admitted;
    for (size_t place = 1; place < use.paths.size(); ++place) {
        const std::string &file = use.paths[place];
        const std::string below = path::isWithin(file, use.file()) ? path::relative(file, use.file()) : "";
        if (path::staysBelow(below) && real[place] == path::join(real.front(), below)
            && SP_TRY(use.workspace.admitIfAllowed(operation, file, real[place])))
            admitted.emplace(below, place - 1);
    }
    return admitted;
}

} // namespace

Result<Json> listTreeExactly(const ExactUse &use)
{
    const std::string typed = use.workspace.whole(use.file());
    const std::string real = SP_TRY(use.workspace.admit(ToolOperation::List, use.file()));
    const std::vector<std::string> avoids = use.body["avoids"].texts();
    const auto isHidden = [&](const std::string &file) {
        return use.workspace.hides(ToolOperation::List, path::join(typed, file))
               || use.workspace.hides(ToolOperation::List, path::join(real, file));
    };
    Json entries = Json::array();
    Json missed = Json::array();
    std::map<std::string, bool> isEntered;
    const auto enters = [&](const std::string &folder) {
        const auto isAvoided = [&folder](const std::string &end) { return ("/" + folder).ends_with("/" + end); };
        const auto [known, isNew] = isEntered.try_emplace(folder);
        if (isNew && entries.size() < maxTreeEntries && std::ranges::none_of(avoids, isAvoided))
            known->second =
                use.workspace.admitIfAllowed(ToolOperation::List, path::join(typed, folder), path::join(real, folder))
                    .value_or(false);
        return known->second;
    };
    const auto visit = [&](const std::string &file, FileEntry entry, const TreeVisitor::Reader &) -> Result<void> {
        if (entries.size() == 2 * maxTreeEntries)
            return fail(ErrorKind::TooLarge, "It has a folder with more than " + counted(maxTreeEntries, "item") + ".");
        entry.name = file;
        if (isHidden(file))
            return {};
        entries.push_back(exact_wire::entryToJson(entry));
        if (entry.type == FileType::Folder && !enters(file))
            entries.back()["unlisted"] = true;
        return {};
    };
    const auto miss = [&](const std::string &file, const Error &why) {
        if (file.empty() || !isHidden(file))
            missed.push_back({{"name", encodeBase64(file)}, {"error", exact_wire::errorToJson(why)}});
    };
    SP_TRY(use.files.walk(real,
                          {.visit = visit, .enters = enters, .missed = miss, .reads = readsNothing, .avoids = avoids},
                          use.workspace.call()));
    return Json{{"entries", std::move(entries)}, {"missed", std::move(missed)}};
}

Result<Json> readManyExactly(const ExactUse &use)
{
    const std::map<std::string, size_t> admitted = SP_TRY(admittedAmong(use, ToolOperation::Read));
    Json contents(use.paths.size() - 1, nullptr);
    size_t room = maxBytesTogether;
    const auto reads = [&admitted](const std::string &file, const FileEntry &) { return admitted.contains(file); };
    const auto enters = [&admitted](const std::string &folder) {
        const auto next = admitted.lower_bound(folder + '/');
        return next != admitted.end() && path::isWithin(next->first, folder);
    };
    const auto visit = [&](const std::string &file, const FileEntry &entry, const TreeVisitor::Reader &read) {
        if (entry.type != FileType::File || !reads(file, entry))
            return Result<void>();
        if (const Result<std::string> bytes = readWholeFile(read, std::min(room, use.maxReadBytes))) {
            room -= bytes->size();
            contents[admitted.at(file)] = encodeBase64(*bytes);
        }
        return Result<void>();
    };
    if (!admitted.empty())
        SP_TRY(use.files.walk(use.file(), {.visit = visit, .enters = enters, .reads = reads}, use.workspace.call()));
    return Json{{"contents_b64", std::move(contents)}};
}

Result<Json> writeManyExactly(const ExactUse &use)
{
    const std::vector<JsonView> items = use.body["items"].items();
    if (items.size() + 1 != use.paths.size())
        return fail(ErrorKind::Invalid, "There must be one item for each path after the first.");
    SP_TRY(use.workspace.admitGlance(use.file()));
    // A batch would make a missing folder, with no decision.
    SP_TRY(use.files.stat(use.file(), use.workspace.call()));
    const std::map<std::string, size_t> admitted = SP_TRY(admittedAmong(use, ToolOperation::Write));

    FileBatch batch{.replacesFiles = use.body["replaces"].isTrue()};
    batch.open = [&](const FileBatch::Item &item) -> Result<Content> {
        const JsonView given = items[admitted.at(item.file)];
        std::optional<std::string> bytes = decodeBase64(given["content_b64"].text());
        if (!bytes)
            return fail(ErrorKind::Invalid, "content_b64 is not base64.");
        Content content = Content::of(std::move(*bytes));
        content.executable = given["executable"].isTrue();
        return content;
    };
    for (const auto &[file, place] : admitted)
        batch.items.push_back({file, items[place].has("content_b64") ? FileType::File : FileType::Folder});
    const BatchFailures failures =
        batch.isEmpty() ? BatchFailures() : SP_TRY(use.files.apply(use.file(), batch, use.workspace.call()));

    Json outcomes(items.size(), "left");
    for (const auto &[file, place] : admitted) {
        if (const auto failure = failures.find(file); failure == failures.end())
            outcomes[place] = "done";
        else if (failure->second.kind == ErrorKind::Exists)
            outcomes[place] = "exists";
    }
    return Json{{"outcomes", std::move(outcomes)}};
}

} // namespace sandpiper::service

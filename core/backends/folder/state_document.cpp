#include "core/backends/folder/state_document.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace sandpiper::folder {
namespace {

constexpr size_t maxDocumentSize = 64 * mebibyte;

/// Returns the file's bytes, or nullopt if the value is not in StateBackend's format.
std::optional<std::string> bytesOfStored(JsonView stored)
{
    const std::vector<std::string> lines = stored["content"].texts();
    if (!stored["content"].isList() || !std::ranges::all_of(stored["content"].items(), &JsonView::isText))
        return std::nullopt;
    if (stored["encoding"].isNull())
        return joined(lines, "\n");
    return stored["encoding"].text() == "base64" ? decodeBase64(joined(lines, "")) : std::nullopt;
}

Json storedForm(const std::string &bytes, JsonView former)
{
    const std::string moment = formatUtc(now());
    Json stored = {{"content", Json::array()},
                   {"created_at", former["created_at"].isText() ? former["created_at"].text() : moment},
                   {"modified_at", moment}};
    if (!isUtf8(bytes)) {
        stored.update({{"content", Json::array({encodeBase64(bytes)})}, {"encoding", "base64"}});
        return stored;
    }
    for (size_t start = 0; start <= bytes.size();) {
        const size_t end = std::min(bytes.find('\n', start), bytes.size());
        stored["content"].push_back(bytes.substr(start, end - start));
        start = end + 1;
    }
    return stored;
}

} // namespace

struct StateDocument::Tree
{
    Json document;       ///< Without what is in the two below.
    bool isBare = false; ///< Older documents are only the files.
    std::map<std::string, Json> files;
    std::set<std::string> folders = {"/"};

    [[nodiscard]] static Result<Tree> parse(Json document, const std::string &name)
    {
        const auto unfit = [&name](const std::string &why) {
            return fail(ErrorKind::Malformed, printable(name) + " is not a StateBackend document.", why);
        };
        Tree tree{std::move(document)};
        tree.isBare = !tree.document.contains("files");
        Json stored = std::exchange(tree.isBare ? tree.document : tree.document["files"], Json::object());
        if (!stored.is_object())
            return unfit("“files” is not an object");
        for (const auto &[key, value] : stored.items()) {
            const std::string file = path::resolve("/", key);
            if (!bytesOfStored(value) || key.find('\0') != std::string::npos)
                return unfit("“" + printable(key) + "” has no “content” of lines or base64");
            if (!tree.files.emplace(file, std::move(value)).second)
                return unfit("it has " + printable(file) + " twice");
            SP_TRY(tree.addFolder(path::parent(file)));
        }
        for (const std::string &folder : JsonView(tree.document)["directories"].texts())
            SP_TRY(tree.addFolder(path::resolve("/", folder)));
        for (const std::string &folder : tree.folders) {
            if (tree.files.contains(folder))
                return unfit(printable(folder) + " is both a file and a folder");
        }
        return tree;
    }

    [[nodiscard]] Json toJson() const
    {
        if (isBare
            && std::ranges::none_of(folders, [this](const auto &one) { return one != "/" && !holdsAnything(one); }))
            return files;
        Json whole = document;
        whole["files"] = files;
        whole["directories"] = std::vector(std::next(folders.begin()), folders.end());
        return whole;
    }

    [[nodiscard]] Result<void> addFolder(std::string folder)
    {
        if (std::cmp_greater(std::ranges::count(folder, '/'), maxFolderDepth))
            return tooDeep();
        while (folders.insert(folder).second)
            folder = path::parent(folder);
        return {};
    }

    /// Returns every path below a folder.
    [[nodiscard]] std::vector<std::string> below(const std::string &folder) const
    {
        const std::string start = folder == "/" ? folder : folder + "/";
        std::vector<std::string> found;
        for (auto one = folders.upper_bound(start); one != folders.end() && one->starts_with(start); ++one)
            found.push_back(*one);
        for (auto one = files.upper_bound(start); one != files.end() && one->first.starts_with(start); ++one)
            found.push_back(one->first);
        return found;
    }

    [[nodiscard]] bool holdsAnything(const std::string &folder) const { return !below(folder).empty(); }

    [[nodiscard]] Result<FileEntry> describe(const std::string &file) const
    {
        if (folders.contains(file))
            return FileEntry{.name = path::name(file), .type = FileType::Folder};
        const auto found = files.find(file);
        if (found == files.end())
            return noSuchFile(file);
        return FileEntry{.name = path::name(file),
                         .type = FileType::File,
                         .size = bytesOfStored(found->second)->size(),
                         .modified = parseTimestamp(JsonView(found->second)["modified_at"].text())};
    }

    [[nodiscard]] Result<void> checkFolder(const std::string &folder) const
    {
        return SP_TRY(describe(folder)).type == FileType::Folder ? Result<void>() : notAFolder(folder);
    }

    [[nodiscard]] Result<void> checkRoomFor(const std::string &file) const
    {
        if (!isUtf8(file))
            return fail(ErrorKind::Unsupported, "A document can only hold names that are UTF-8.");
        return checkFolder(path::parent(file));
    }

    /// Moves a path with everything below it. An empty `to` removes it.
    void move(const std::string &from, const std::string &to)
    {
        std::vector<std::string> moved = below(from);
        moved.push_back(from);
        for (const std::string &old : moved) {
            const std::string fresh = to + old.substr(from.size());
            if (auto file = files.extract(old); file && !to.empty())
                files[fresh] = std::move(file.mapped());
            if (folders.erase(old) > 0 && !to.empty())
                folders.insert(fresh);
        }
    }

    [[nodiscard]] Result<void> apply(const FileEdit &change)
    {
        if (change.kind == FileEdit::MakeLink || change.kind == FileEdit::SetMode)
            return fail(ErrorKind::Unsupported, "A document cannot store links or file modes.");
        const bool isRename = change.kind == FileEdit::Rename;
        if (const std::string &made = isRename ? change.other : change.file;
            isRename || change.kind == FileEdit::MakeFolder)
            SP_TRY(describe(made) ? alreadyExists(made) : checkRoomFor(made));
        if (change.kind == FileEdit::MakeFolder)
            return addFolder(change.file);
        SP_TRY(describe(change.file));
        if (change.file == "/" || (isRename && path::isWithin(change.other, change.file)))
            return fail(ErrorKind::Invalid,
                        "The top folder cannot be removed, and a folder cannot be moved into itself.");
        if (change.kind == FileEdit::Remove && holdsAnything(change.file))
            return notEmpty(change.file);
        move(change.file, isRename ? change.other : "");
        return {};
    }
};

StateDocument::StateDocument(std::string file)
    : m_file(std::move(file))
{}

Result<std::shared_ptr<const StateDocument::Tree>> StateDocument::load()
{
    struct stat facts = {};
    if (::stat(m_file.c_str(), &facts) != 0)
        return failSystem("Could not read " + printable(m_file), errno);
    const std::string stamp =
        fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
    const std::scoped_lock lock(m_mutex);
    if (stamp != m_stamp) {
        m_tree =
            std::make_shared<const Tree>(SP_TRY(Tree::parse(SP_TRY(readJsonFile(m_file, maxDocumentSize)), m_file)));
        m_stamp = stamp;
    }
    return m_tree;
}

Result<void> StateDocument::change(const std::function<Result<void>(Tree &)> &work, const Call &call)
{
    const std::string real = SP_TRY(realPath(m_file));
    const Descriptor lock = SP_TRY(lockFolder(path::parent(real), call.within(10s)));
    Tree tree = *SP_TRY(load());
    SP_TRY(work(tree));
    const std::string text = toJsonText(tree.toJson()) + "\n";
    if (text.size() > maxDocumentSize)
        return fail(ErrorKind::TooLarge, "A document can be at most " + formatSize(maxDocumentSize) + ".");

    AtomicFile draft = SP_TRY(AtomicFile::create(real, 0600));
    if (struct stat facts = {}; ::stat(m_file.c_str(), &facts) != 0
                                || fchown(draft.descriptor(), facts.st_uid, facts.st_gid) != 0
                                || fchmod(draft.descriptor(), facts.st_mode & 0777) != 0)
        return failSystem("Could not keep the owner and mode of " + printable(m_file), errno);
    SP_TRY(draft.write(text));
    return draft.commit(AtomicFile::Existing::Replace);
}

Result<Listing> StateDocument::list(const std::string &folder, const Call &)
{
    const std::shared_ptr<const Tree> tree = SP_TRY(load());
    SP_TRY(tree->checkFolder(folder));
    Listing listing;
    for (const std::string &file : tree->below(folder)) {
        if (path::parent(file) != folder)
            continue;
        listing.truncated = listing.entries.size() == Listing::maxEntries;
        if (!listing.truncated)
            listing.entries.push_back(SP_TRY(tree->describe(file)));
    }
    return listing;
}

Result<FileEntry> StateDocument::stat(const std::string &file, const Call &)
{
    return SP_TRY(load())->describe(file);
}

Result<void> StateDocument::read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call)
{
    const std::shared_ptr<const Tree> tree = SP_TRY(load());
    if (SP_TRY(tree->describe(file)).type == FileType::Folder)
        return notARegularFile(file, FileType::Folder);
    return pump(Content::of(*bytesOfStored(tree->files.at(file))).source(), sink, call, limit);
}

Result<void> StateDocument::write(const std::string &file, const Content &content, const Call &call)
{
    std::string bytes;
    SP_TRY(pump(content.source(), collectInto(bytes, maxDocumentSize), call));
    const auto put = [&](Tree &tree) -> Result<void> {
        if (tree.folders.contains(file))
            return notARegularFile(file, FileType::Folder);
        SP_TRY(tree.checkRoomFor(file));
        Json &stored = tree.files[file];
        stored = storedForm(bytes, stored);
        return {};
    };
    return change(put, call);
}

Result<void> StateDocument::edit(const FileEdit &wanted, const Call &call)
{
    return change([&wanted](Tree &tree) { return tree.apply(wanted); }, call);
}

} // namespace sandpiper::folder

#include "core/git/object_store.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/git/libgit2.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <git2/odb_backend.h>
#include <git2/sys/mempack.h>

#include <algorithm>
#include <filesystem>

namespace sandpiper {
namespace {

Failure unreadableObject(const ObjectId &id)
{
    return failLibgit2(ErrorKind::Malformed, "The stored copy " + hexOf(id).substr(0, 10) + " is missing or damaged.");
}

} // namespace

std::string_view bytesOf(const ObjectId &id)
{
    return {reinterpret_cast<const char *>(id.data()), id.size()};
}

std::string hexOf(const ObjectId &id)
{
    return fmt::format("{:02x}", fmt::join(id, ""));
}

std::string shortHexOf(const ObjectId &id)
{
    return hexOf(id).substr(0, 7);
}

std::optional<ObjectId> parseObjectId(std::string_view hex)
{
    ObjectId id;
    if (hex.size() != 2 * id.size())
        return std::nullopt;
    for (size_t place = 0; place < id.size(); ++place) {
        const auto byte = parseInteger<unsigned char>(hex.substr(2 * place, 2), 16);
        if (!byte)
            return std::nullopt;
        id.at(place) = *byte;
    }
    return id;
}

ObjectId idOfContents(std::string_view bytes)
{
    git_oid id = {};
    prepareLibgit2();
    git_odb_hash(&id, bytes.empty() ? "" : bytes.data(), bytes.size(), GIT_OBJECT_BLOB);
    return fromLibgit2(id);
}

void prepareLibgit2()
{
    static std::once_flag once;
    std::call_once(once, [] {
        git_libgit2_init();
        // libgit2 refuses a repository with an extension that it does not know. These change nothing that we write.
        std::array extensions = {"partialclone", "preciousobjects", "relativeworktrees", "worktreeconfig"};
        git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions.data(), extensions.size());
    });
}

Failure failLibgit2(ErrorKind kind, std::string message)
{
    const git_error *error = git_error_last();
    return fail(kind, std::move(message), error && error->message ? error->message : "");
}

ObjectStore::ObjectStore(std::string folder, std::vector<std::string> borrowed)
    : m_folder(std::move(folder))
    , m_borrowed(std::move(borrowed))
{}

ObjectStore::~ObjectStore()
{
    git_odb_free(m_database);
}

std::vector<std::string> ObjectStore::folders() const
{
    std::vector<std::string> all = m_borrowed;
    all.insert(all.begin(), m_folder);
    return all;
}

Result<git_odb *> ObjectStore::database()
{
    if (m_database)
        return m_database;
    if (!m_folder.empty())
        SP_TRY(makePrivateFolder(m_folder));
    prepareLibgit2();

    // The database is put together by hand, because git_odb_open would follow info/alternates.
    constexpr int quickestCompression = 1;
    git_odb *opened = nullptr;
    const auto add = [&opened](const std::string &folder, decltype(&git_odb_add_backend) addBackend) {
        git_odb_backend *loose = nullptr;
        git_odb_backend *packs = nullptr;
        return git_odb_backend_loose(&loose, folder.c_str(), quickestCompression, 0, 0700, 0400) == 0
               && addBackend(opened, loose, 1) == 0 && git_odb_backend_pack(&packs, folder.c_str()) == 0
               && addBackend(opened, packs, 2) == 0;
    };
    const auto addMemory = [&opened] {
        git_odb_backend *memory = nullptr;
        return git_mempack_new(&memory) == 0 && git_odb_add_backend(opened, memory, 1) == 0;
    };
    const auto borrow = [&add](const std::string &folder) {
        return !fileExists(folder) || add(folder, git_odb_add_alternate);
    };
    if (git_odb_new(&opened) == 0 && (m_folder.empty() ? addMemory() : add(m_folder, git_odb_add_backend))
        && std::ranges::all_of(m_borrowed, borrow)) {
        m_database = opened;
        return m_database;
    }
    git_odb_free(opened);
    return failLibgit2(ErrorKind::Malformed, "The stored copies in " + printable(m_folder) + " could not be opened.");
}

bool ObjectStore::has(const ObjectId &id)
{
    const std::scoped_lock lock(m_mutex);
    const git_oid raw = toLibgit2(id);
    const Result<git_odb *> objects = database();
    return objects && git_odb_exists_ext(*objects, &raw, GIT_ODB_LOOKUP_NO_REFRESH) == 1;
}

Result<std::uint64_t> ObjectStore::sizeOf(const ObjectId &id)
{
    const std::scoped_lock lock(m_mutex);
    const git_oid raw = toLibgit2(id);
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    if (git_odb_read_header(&size, &type, SP_TRY(database()), &raw) != 0)
        return unreadableObject(id);
    return size;
}

std::optional<ObjectId> ObjectStore::complete(std::string_view hex)
{
    const std::scoped_lock lock(m_mutex);
    const Result<git_odb *> objects = database();
    git_oid start = {};
    git_oid whole = {};
    if (!objects || git_oid_fromstrn(&start, hex.data(), hex.size()) != 0
        || git_odb_exists_prefix(&whole, *objects, &start, hex.size()) != 0)
        return std::nullopt;
    return fromLibgit2(whole);
}

Result<std::string> ObjectStore::get(const ObjectId &id, size_t limit, Kind kind)
{
    if (SP_TRY(sizeOf(id)) > limit)
        return fail(ErrorKind::TooLarge, "It is larger than " + formatSize(limit) + ".");

    const std::scoped_lock lock(m_mutex);
    const git_oid raw = toLibgit2(id);
    git_odb_object *found = nullptr;
    if (git_odb_read(&found, m_database, &raw) != 0)
        return unreadableObject(id);
    const std::unique_ptr<git_odb_object, decltype(&git_odb_object_free)> object(found, git_odb_object_free);
    if (git_odb_object_type(found) != static_cast<git_object_t>(kind))
        return fail(ErrorKind::Malformed, "The object " + hexOf(id).substr(0, 10) + " is not of the expected type.");
    return std::string(static_cast<const char *>(git_odb_object_data(found)), git_odb_object_size(found));
}

Result<ObjectId> ObjectStore::put(std::string_view bytes, Kind kind)
{
    const std::scoped_lock lock(m_mutex);
    git_oid id = {};
    if (git_odb_write(&id, SP_TRY(database()), bytes.empty() ? "" : bytes.data(), bytes.size(),
                      static_cast<git_object_t>(kind))
        != 0)
        return failLibgit2(ErrorKind::Failed, "A git object could not be stored.");
    return fromLibgit2(id);
}

/// libgit2 cannot delete, but a loose object is a file named after its id.
void ObjectStore::sweep(const std::set<ObjectId> &wanted)
{
    namespace fs = std::filesystem;
    std::error_code ended;
    for (fs::recursive_directory_iterator next(m_folder, ended); !ended && next != end(next); next.increment(ended)) {
        const fs::path &file = next->path();
        const auto id = parseObjectId(file.parent_path().filename().string() + file.filename().string());
        std::error_code ignored;
        if (!(id && wanted.contains(*id)) && !next->is_directory(ignored))
            fs::remove(file, ignored);
    }
}

} // namespace sandpiper

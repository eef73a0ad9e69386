#include "core/workspace/history/content_store.h"

#include "core/base/clock.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <zstd.h>

#include <algorithm>
#include <utility>

namespace sandpiper {
namespace {

/// Other sessions wait while one writes, so no transaction moves more than about this much.
constexpr size_t maxTransactionSize = 6 * mebibyte;

const Schema contentsSchema{.tables = R"sql(
    CREATE TABLE sessions (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE contents (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, packed BLOB NOT NULL);
    CREATE TABLE uses (
        content INTEGER NOT NULL,
        session INTEGER NOT NULL,
        since INTEGER NOT NULL,
        PRIMARY KEY (content, session)
    ) WITHOUT ROWID;
)sql",
                            .shrinks = true};

std::int64_t secondsOf(Timestamp moment)
{
    return epochMilliseconds(moment) / 1000;
}

Result<std::string> compress(std::string_view bytes)
{
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const size_t size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size))
        return fail(ErrorKind::Failed, "A copy could not be compressed.", ZSTD_getErrorName(size));
    return packed.substr(0, size);
}

Failure missingCopy(const ObjectId &id)
{
    return fail(ErrorKind::Malformed, "The stored copy " + hexOf(id).substr(0, 10) + " is missing or damaged.");
}

Result<std::string> decompress(const ObjectId &id, std::string_view packed, size_t limit)
{
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size >= ZSTD_CONTENTSIZE_ERROR)
        return missingCopy(id);
    if (size > limit)
        return fail(ErrorKind::TooLarge, "It is larger than " + formatSize(limit) + ".");
    std::string bytes(size, '\0');
    if (ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), packed.data(), packed.size()) != size)
        return missingCopy(id);
    return bytes;
}

} // namespace

ContentStore::ContentStore(std::string folder)
    : m_folder(std::move(folder))
    , m_session(path::name(m_folder))
    , m_file(path::join(path::parent(m_folder), "contents.sqlite"))
{}

ObjectStore *ContentStore::gitObjects()
{
    std::call_once(m_gitObjectsFound, [this] {
        const std::string own = path::join(m_folder, "objects");
        const std::string borrowed = path::join(m_folder, "borrowed");
        if (fileExists(own))
            m_gitObjects.emplace(own, std::vector{borrowed});
        else if (fileExists(borrowed))
            m_gitObjects.emplace(borrowed);
    });
    return m_gitObjects ? &*m_gitObjects : nullptr;
}

Result<bool> ContentStore::openIfThere()
{
    if (!m_database && fileExists(m_file))
        SP_TRY(open());
    return m_database != nullptr;
}

Result<void> ContentStore::open()
{
    if (m_database)
        return {};
    std::unique_ptr<Database> opened = SP_TRY(Database::open(m_file, contentsSchema));
    // A checkpoint is listed as soon as its contents are committed, so they must be on the disk by then.
    SP_TRY(opened->run("PRAGMA synchronous = FULL"));
    SP_TRY(opened->run("PRAGMA cache_size = -8192"));
    m_database = std::move(opened);
    return {};
}

Result<bool> ContentStore::has(const ObjectId &id)
{
    if (ObjectStore *objects = gitObjects(); objects && objects->has(id))
        return true;
    if (const std::scoped_lock lock(m_pendingMutex); m_pending.contains(id))
        return true;
    if (m_isNew)
        return false;

    const std::scoped_lock lock(m_databaseMutex);
    const auto isUsed =
        !SP_TRY(openIfThere())
            ? std::nullopt
            : SP_TRY(m_database->integer(
                  "SELECT EXISTS (SELECT 1 FROM contents JOIN uses ON content = contents.number "
                  "WHERE id = CAST(?1 AS BLOB) AND session = sessions.number) FROM sessions WHERE name = ?2",
                  {bytesOf(id), m_session}));
    m_isNew = !isUsed;
    return isUsed == 1;
}

Result<ObjectId> ContentStore::put(std::string_view bytes)
{
    const ObjectId id = idOfContents(bytes);
    if (SP_TRY(has(id)))
        return id;
    // It is kept even if another session has it, because that one may be forgotten before this is flushed.
    std::string packed = SP_TRY(compress(bytes));
    std::unique_lock lock(m_pendingMutex);
    m_pendingBytes += packed.size() + sizeof(Packed::value_type);
    m_pending.emplace(id, std::move(packed));
    if (m_pendingBytes < maxTransactionSize)
        return id;
    m_pendingBytes = 0;
    lock.unlock();
    return flush().map([&id] { return id; });
}

Result<void> ContentStore::flush()
{
    const std::scoped_lock writing(m_databaseMutex);
    std::unique_lock lock(m_pendingMutex);
    Packed contents = std::exchange(m_pending, {});
    m_pendingBytes = 0;
    lock.unlock();
    Result<void> written = contents.empty() ? Result<void>() : write(contents);
    lock.lock();
    if (!written)
        m_pending.merge(contents);
    return written;
}

Result<void> ContentStore::write(const Packed &contents)
{
    SP_TRY(open());
    return m_database->transaction([&]() -> Result<void> {
        SP_TRY(m_database->run("INSERT OR IGNORE INTO sessions (name) VALUES (?1)", {m_session}));
        const auto session = SP_TRY(m_database->integer("SELECT number FROM sessions WHERE name = ?1", {m_session}));
        const std::string addContents =
            "INSERT OR IGNORE INTO contents (id, packed) VALUES (CAST(?1 AS BLOB), CAST(?2 AS BLOB))";
        const std::string findContents = "SELECT number FROM contents WHERE id = CAST(?1 AS BLOB)";
        const std::string addUse = "INSERT OR IGNORE INTO uses VALUES (?1, ?2, ?3)";
        const std::int64_t since = secondsOf(now());
        for (const auto &[id, packed] : contents) {
            SP_TRY(m_database->run(addContents, {bytesOf(id), packed}));
            const auto number = SP_TRY(m_database->integer(findContents, {bytesOf(id)}));
            SP_TRY(m_database->run(addUse, {number, session, since}));
        }
        return {};
    });
}

Result<std::string> ContentStore::get(const ObjectId &id, size_t limit)
{
    std::optional<std::string> packed;
    Result<void> searched;
    {
        const std::scoped_lock lock(m_databaseMutex, m_pendingMutex);
        if (const auto pending = m_pending.find(id); pending != m_pending.end())
            return decompress(id, pending->second, limit);
        searched = openIfThere().and_then([&](bool isThere) {
            return !isThere ? Result<void>()
                            : m_database->run("SELECT packed FROM contents WHERE id = CAST(?1 AS BLOB)", {bytesOf(id)},
                                              [&packed](const SqlRow &row) { packed = row.text(0); });
        });
    }
    if (packed)
        return decompress(id, *packed, limit);
    if (ObjectStore *objects = gitObjects(); objects && objects->has(id))
        return objects->get(id, limit);
    SP_TRY(searched);
    return missingCopy(id);
}

Result<void> ContentStore::sweep(const std::set<ObjectId> &wanted, Milliseconds grace)
{
    ObjectStore(path::join(m_folder, "objects")).sweep(wanted);

    const std::scoped_lock lock(m_databaseMutex);
    if (!SP_TRY(openIfThere()))
        return {};
    const auto session = SP_TRY(m_database->integer("SELECT number FROM sessions WHERE name = ?1", {m_session}));
    std::vector<std::pair<std::int64_t, std::int64_t>> unwanted;
    SP_TRY(m_database->run("SELECT id, content, length(packed) FROM uses JOIN contents ON number = content WHERE "
                           "session = ?1 AND since <= ?2",
                           {session, grace > 0ms ? secondsOf(now() - grace) : INT64_MAX}, [&](const SqlRow &row) {
                               ObjectId id = {};
                               row.text(0).copy(reinterpret_cast<char *>(id.data()), id.size());
                               if (!wanted.contains(id))
                                   unwanted.emplace_back(row.integer(1).value_or(0), row.integer(2).value_or(0));
                           }));

    for (auto next = unwanted.begin(); next != unwanted.end();) {
        SP_TRY(m_database->transaction([&]() -> Result<void> {
            for (std::int64_t size = 0; next != unwanted.end() && std::cmp_less(size, maxTransactionSize); ++next) {
                size += next->second;
                SP_TRY(m_database->run("DELETE FROM uses WHERE content = ?1 AND session = ?2", {next->first, session}));
                SP_TRY(m_database->run(
                    "DELETE FROM contents WHERE number = ?1 AND NOT EXISTS (SELECT 1 FROM uses WHERE content = ?1)",
                    {next->first}));
            }
            return {};
        }));
    }
    if (unwanted.empty())
        return {};
    SP_TRY(m_database->run(
        "DELETE FROM sessions WHERE number = ?1 AND NOT EXISTS (SELECT 1 FROM uses WHERE session = ?1)", {session}));
    // The write-ahead log still has what was deleted.
    return m_database->run("PRAGMA wal_checkpoint(TRUNCATE)");
}

Result<void> ContentStore::checkUsable()
{
    const std::scoped_lock lock(m_databaseMutex);
    return openIfThere().map([](bool) {});
}

std::uint64_t ContentStore::bytesUsed()
{
    const std::scoped_lock lock(m_databaseMutex);
    if (!openIfThere().value_or(false))
        return 0;
    return m_database
        ->integer("SELECT sum(length(packed)) FROM uses JOIN contents ON number = content "
                  "WHERE session = (SELECT number FROM sessions WHERE name = ?1)",
                  {m_session})
        .value_or(std::nullopt)
        .value_or(0);
}

} // namespace sandpiper

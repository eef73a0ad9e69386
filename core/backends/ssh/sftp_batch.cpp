#include "core/backends/ssh/sftp_batch.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/transport/ssh/sftp/sftp_pipeline.h"

#include <algorithm>
#include <deque>

namespace sandpiper::ssh_host {
namespace {

class SftpBatch
{
public:
    SftpBatch(sftp::Channel &channel, BatchRun &run, std::optional<FileOwner> owner, std::set<std::string> &drafts)
        : m_channel(channel)
        , m_pipeline(channel)
        , m_run(run)
        , m_batch(run.left)
        , m_owner(owner)
        , m_drafts(drafts)
        , m_isItemDone(m_batch.items.size())
    {}

    Result<void> run(bool isRootNew)
    {
        if (!isRootNew)
            SP_TRY(lookAtPaths());
        SP_TRY(remove());
        SP_TRY(makeFoldersAndLinks());
        for (size_t next = 0; next < m_batch.items.size();)
            next = SP_TRY(writeFiles(next));
        eraseFlagged(m_batch.items, m_isItemDone);
        return setModes();
    }

private:
    struct Occupant
    {
        FileType type = FileType::Other;
        unsigned permissions = 0;
        std::optional<FileOwner> owner;
    };

    [[nodiscard]] std::string at(const std::string &file) const { return path::join(m_run.root, file); }

    /// Returns what has this name, or null if it is free.
    [[nodiscard]] const Occupant *occupantOf(const std::string &file) const
    {
        const auto found = m_occupants.find(file);
        return found == m_occupants.end() ? nullptr : &found->second;
    }

    [[nodiscard]] bool isFolder(const std::string &file) const
    {
        return occupantOf(file) && occupantOf(file)->type == FileType::Folder;
    }

    /// Returns whether the way to a path has only real folders.
    [[nodiscard]] bool isReachable(const std::string &file) const
    {
        const std::string folder = path::above(file);
        return folder.empty() || (isFolder(folder) && isReachable(folder));
    }

    Result<void> lookAtPaths()
    {
        std::set<std::string> asked = {""};
        const auto ask = [&](const std::string &start) {
            for (std::string file = start; asked.insert(file).second; file = path::above(file)) {
                m_pipeline.linkStat(at(file), [this, file](const Result<FileEntry> &entry) {
                    if (entry)
                        m_occupants[file] = {entry->type, entry->permissions.value_or(0600) & 0777, entry->owner};
                    else if (!failedWith(entry, ErrorKind::NotFound))
                        m_occupants[file] = {};
                });
            }
        };
        std::ranges::for_each(m_batch.removals, ask);
        std::ranges::for_each(m_batch.items, ask, &FileBatch::Item::file);
        std::ranges::for_each(m_batch.modes, ask, &FileBatch::Mode::file);
        return m_pipeline.run(m_run.call);
    }

    Result<void> remove()
    {
        std::vector<bool> isRemoved(m_batch.removals.size());
        for (size_t place = 0; place < isRemoved.size(); ++place) {
            const std::string &file = m_batch.removals[place];
            isRemoved[place] = !occupantOf(file);
            if (isRemoved[place] || !isReachable(file))
                continue;
            m_pipeline.carryOut(isFolder(file) ? sftp::folderRemoval(at(file)) : sftp::removal(at(file)),
                                [&isRemoved, place](const Result<void> &done) { isRemoved[place] = done.has_value(); });
        }
        SP_TRY(m_pipeline.run(m_run.call));
        for (size_t place = 0; place < isRemoved.size(); ++place) {
            // What lay behind a link is not there once the link has gone.
            const std::string &file = m_batch.removals[place];
            if (isRemoved[place]) {
                m_occupants.erase(file);
                m_occupants.erase(m_occupants.lower_bound(file + '/'), m_occupants.lower_bound(file + '0'));
            }
        }
        eraseFlagged(m_batch.removals, isRemoved);
        return {};
    }

    /// Each round goes one level deeper, so that nothing is ever put into a folder that could not be made.
    Result<void> makeFoldersAndLinks()
    {
        std::map<size_t, std::vector<size_t>> byDepth;
        for (size_t place = 0; place < m_batch.items.size(); ++place) {
            if (m_batch.items[place].type != FileType::File)
                byDepth[std::ranges::count(m_batch.items[place].file, '/')].push_back(place);
        }
        for (const auto &[depth, places] : byDepth) {
            for (const size_t place : places)
                SP_TRY(makeFolderOrLink(place));
            SP_TRY(m_pipeline.run(m_run.call));
        }
        return {};
    }

    Result<void> makeFolderOrLink(size_t place)
    {
        const FileBatch::Item &item = m_batch.items[place];
        const bool isLink = item.type == FileType::Link;
        if (!isReachable(item.file))
            return {};
        if (occupantOf(item.file)) {
            m_isItemDone[place] = !isLink && isFolder(item.file);
            return isLink ? refuseAsTaken(place) : Result<void>();
        }
        const auto note = [this, place, &item](const Result<void> &made) {
            m_isItemDone[place] = made.has_value();
            m_occupants[item.file] = {made ? item.type : FileType::Other};
            if (made && m_owner && item.type == FileType::Folder)
                m_pipeline.carryOut(sftp::ownerChange(at(item.file), *m_owner), ignoreFailure<void>);
        };
        m_pipeline.carryOut(
            isLink ? sftp::linkCreation(at(item.file), item.target) : sftp::folderCreation(at(item.file)), note);
        return {};
    }

    /// A name whose removal is still to be tried again may yet become free.
    Result<void> refuseAsTaken(size_t place)
    {
        const std::string &file = m_batch.items[place].file;
        m_isItemDone[place] = std::ranges::count(m_batch.removals, file) == 0;
        return m_isItemDone[place] ? m_run.fail(file, alreadyExists(at(file)).value()) : Result<void>();
    }

    /// Writes as many files from `next` on as fit in memory, and returns the place after them.
    Result<size_t> writeFiles(size_t next)
    {
        constexpr size_t maxFilesLoaded = 5000;
        std::deque<BatchRun::LoadedFile> loaded;
        for (size_t size = 0; next < m_batch.items.size() && size < 16 * mebibyte && loaded.size() < maxFilesLoaded;
             ++next) {
            const FileBatch::Item &item = m_batch.items[next];
            if (item.type != FileType::File || !isReachable(item.file))
                continue;
            const Occupant *old = occupantOf(item.file);
            if (old && !m_batch.replacesFiles)
                SP_TRY(refuseAsTaken(next));
            if (old && (!m_batch.replacesFiles || old->type != FileType::File))
                continue;
            if (std::optional<BatchRun::LoadedFile> file = SP_TRY(m_run.load(item))) {
                size += file->bytes.size();
                writeFile(next, old, loaded.emplace_back(std::move(*file)));
            }
        }
        SP_TRY(m_pipeline.run(m_run.call));
        return next;
    }

    void writeFile(size_t place, const Occupant *old, const BatchRun::LoadedFile &contents)
    {
        const FileBatch::Item &item = m_batch.items[place];
        const std::optional<unsigned> exact = old && !item.permissions ? old->permissions : item.permissions;
        const unsigned usual = contents.isExecutable ? 0777 : 0666;
        const sftp::NewFile how{exact ? 0600 : usual, exact, old ? old->owner : m_owner, !old};
        const std::string draft = path::join(path::parent(at(item.file)), m_draftStem + std::to_string(place));
        m_drafts.insert(draft);

        const auto finish = [this, place, draft, &contents](const Result<void> &renamed) {
            m_isItemDone[place] = renamed.has_value();
            if (renamed) {
                m_drafts.erase(draft);
                m_run.addProgress(contents.bytes.size());
            }
        };
        m_pipeline.create(draft, how, contents.bytes, [this, &item, draft, finish](const Result<void> &created) {
            if (created)
                m_pipeline.carryOut(sftp::renaming(m_channel, draft, at(item.file)), finish);
        });
    }

    Result<void> setModes()
    {
        std::vector<bool> isSet(m_batch.modes.size());
        for (size_t place = 0; place < isSet.size(); ++place) {
            const auto &[file, permissions] = m_batch.modes[place];
            const FileType type = occupantOf(file) ? occupantOf(file)->type : FileType::Other;
            if (isReachable(file) && (type == FileType::File || type == FileType::Folder))
                m_pipeline.carryOut(sftp::modeChange(at(file), permissions),
                                    [&isSet, place](const Result<void> &set) { isSet[place] = set.has_value(); });
        }
        SP_TRY(m_pipeline.run(m_run.call));
        eraseFlagged(m_batch.modes, isSet);
        return {};
    }

    sftp::Channel &m_channel;
    sftp::Pipeline m_pipeline;
    BatchRun &m_run;
    FileBatch &m_batch;
    std::optional<FileOwner> m_owner;
    std::set<std::string> &m_drafts;
    std::string m_draftStem = ".sandpiper-" + randomHex(12);
    std::vector<bool> m_isItemDone;
    std::map<std::string, Occupant> m_occupants;
};

} // namespace

Result<void> applyBySftp(SftpPool &pool, BatchRun &run, bool isRootNew, std::optional<FileOwner> owner)
{
    std::set<std::string> drafts;
    Result<void> outcome = pool.use(
        run.call, [&](sftp::Channel &channel) { return SftpBatch(channel, run, owner, drafts).run(isRootNew); });
    if (!drafts.empty() && !pool.discard({drafts.begin(), drafts.end()}) && !outcome)
        outcome.error().remedy =
            "Partial uploads whose names start with .sandpiper- may be left in " + printable(run.root) + ".";
    return outcome;
}

} // namespace sandpiper::ssh_host

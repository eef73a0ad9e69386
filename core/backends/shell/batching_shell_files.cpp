#include "core/backends/shell/batching_shell_files.h"

#include "core/base/path.h"
#include "core/base/units.h"

#include <set>

namespace sandpiper {
namespace {

constexpr size_t maxFetchedAhead = 100;
constexpr std::uint64_t maxFetchedAheadSize = 128 * kibibyte;

/// Lasts for one walk, which goes through each folder in the order of its names. Whatever did not come in a batch is
/// asked for alone, which also tells why.
class ReadAhead final : public Files
{
public:
    explicit ReadAhead(ShellFiles &files)
        : m_files(files)
    {}

    Result<Listing> list(const std::string &folder, const Call &call) override
    {
        if (m_folders.contains(folder))
            m_listings.merge(SP_TRY(m_files.listEach(takeBatch(m_folders, folder), call)));
        auto fetched = m_listings.extract(folder);
        Listing listing = fetched ? std::move(fetched.mapped()) : SP_TRY(m_files.list(folder, call));
        for (const FileEntry &entry : listing.entries) {
            if (entry.type == FileType::Folder)
                m_folders.insert(path::join(folder, entry.name));
            else if (entry.type == FileType::File && entry.size <= maxFetchedAheadSize)
                m_smallFiles.insert(path::join(folder, entry.name));
        }
        return listing;
    }

    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override
    {
        if (m_smallFiles.contains(file)) {
            // The walk comes back only to the folders above this one.
            std::erase_if(m_contents, [here = path::parent(file)](const auto &kept) {
                return path::parent(kept.first) == here || !path::isWithin(here, path::parent(kept.first));
            });
            m_contents.merge(SP_TRY(m_files.readEach(takeBatch(m_smallFiles, file), maxFetchedAheadSize, call)));
        }
        const auto fetched = m_contents.extract(file);
        return fetched ? sink(std::string_view(fetched.mapped()).substr(0, limit))
                       : m_files.read(file, limit, sink, call);
    }

    Result<FileEntry> stat(const std::string &file, const Call &call) override { return m_files.stat(file, call); }
    Result<void> edit(const FileEdit &change, const Call &call) override { return m_files.edit(change, call); }
    Result<void> write(const std::string &file, const Content &content, const Call &call) override
    {
        return m_files.write(file, content, call);
    }

private:
    /// Returns `first`, and what follows it in its folder.
    static std::vector<std::string> takeBatch(std::set<std::string> &known, const std::string &first)
    {
        constexpr size_t maxArgumentsLength = 8 * kibibyte;
        std::vector<std::string> batch;
        size_t length = 0;
        auto next = known.find(first);
        while (next != known.end() && path::parent(*next) == path::parent(first) && batch.size() < maxFetchedAhead
               && length < maxArgumentsLength) {
            length += batch.emplace_back(*next).size();
            next = known.erase(next);
        }
        return batch;
    }

    ShellFiles &m_files;
    std::set<std::string> m_folders; ///< These two have been seen, and not yet asked for.
    std::set<std::string> m_smallFiles;
    std::map<std::string, Listing> m_listings;
    std::map<std::string, std::string> m_contents;
};

} // namespace

Result<void> BatchingShellFiles::walk(const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    return ReadAhead(*this).walk(root, visitor, call);
}

} // namespace sandpiper

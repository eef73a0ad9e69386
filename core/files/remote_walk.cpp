#include "core/files/remote_walk.h"

#include "core/base/path.h"
#include "core/base/threads/ordered_tasks.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace sandpiper {
namespace {

constexpr size_t parallelRequests = 8;
/// The folders that are still waiting then get walks of their own, which keeps memory bounded.
constexpr size_t maxListedAtOnce = 200'000;

class ListingVisit
{
public:
    ListingVisit(Files &files, const std::string &root, TreeListing listing, const BulkReader &bulk,
                 const TreeVisitor &visitor, const Call &call)
        : m_files(files)
        , m_root(root)
        , m_listing(std::move(listing))
        , m_bulk(bulk)
        , m_visitor(visitor)
        , m_call(call.quietly())
        , m_tasks(bulk.threads, bulk.threads + 1, call)
    {}

    Result<void> run()
    {
        if (const auto problem = m_listing.missed.find(""); problem != m_listing.missed.end())
            SP_TRY(m_visitor.skip("", problem->second));
        std::vector<const FileEntry *> sorted;
        sorted.reserve(m_listing.entries.size());
        for (const FileEntry &entry : m_listing.entries)
            sorted.push_back(&entry);
        std::ranges::sort(sorted, path::WalkOrder(), &FileEntry::name);
        const auto twice = std::ranges::unique(sorted, {}, &FileEntry::name);
        sorted.erase(twice.begin(), twice.end());

        std::set<std::string> entered = {""};
        for (const FileEntry *entry : sorted) {
            const std::string &file = entry->name;
            if (!path::staysBelow(file) || !entered.contains(path::above(file)) || !m_visitor.reaches(file))
                continue;
            const bool descends = entry->type == FileType::Folder && m_visitor.descends(file);
            if (descends && !m_listing.unlisted.contains(file) && !obstacleIn(file))
                entered.insert(file);
            SP_TRY(add(*entry, descends));
        }
        SP_TRY(postTask());
        return m_tasks.finish();
    }

private:
    struct Step
    {
        const FileEntry *entry = nullptr;
        bool descends = false;
    };

    struct Group
    {
        std::vector<Step> steps;
        std::vector<BulkReader::Wanted> wanted;
        std::uint64_t bytes = 0;
    };

    [[nodiscard]] std::optional<Error> obstacleIn(const std::string &folder) const
    {
        const std::string whole = path::join(m_root, folder);
        if (holdsKernelFiles(whole))
            return kernelFilesSkipped();
        if (std::cmp_greater(std::ranges::count(whole, '/'), maxFolderDepth))
            return tooDeep().value();
        return std::nullopt;
    }

    Result<void> add(const FileEntry &entry, bool descends)
    {
        constexpr size_t maxSteps = 10'000;
        const std::uint64_t size = entry.size.value_or(0);
        const bool isWanted = entry.type == FileType::File
                                  ? entry.size && size <= m_bulk.maxBytes && m_visitor.reads(entry.name, entry)
                                  : entry.type == FileType::Link && m_bulk.fetchesLinks;
        const bool isFull = m_group.wanted.size() == m_bulk.maxFiles || m_group.bytes + size > m_bulk.maxBytes;
        if ((isWanted && isFull) || m_group.steps.size() == maxSteps)
            SP_TRY(postTask());
        m_group.steps.push_back({&entry, descends});
        if (isWanted) {
            m_group.wanted.push_back({&entry});
            m_group.bytes += size;
        }
        return {};
    }

    Result<void> postTask()
    {
        return m_tasks.post(
            [this, group = std::exchange(m_group, {})](const Call &call) mutable -> Result<TreeVisitor::Report> {
                if (!group.wanted.empty())
                    SP_TRY(m_bulk.fetch(group.wanted, call));
                std::vector<TreeVisitor::Report> reports;
                auto next = group.wanted.begin();
                for (const Step &step : group.steps) {
                    SP_TRY(call.check());
                    const bool wasWanted = next != group.wanted.end() && next->entry == step.entry;
                    const std::string *contents = wasWanted && next->contents ? &*next->contents : nullptr;
                    next += wasWanted ? 1 : 0;
                    reports.push_back(SP_TRY(prepare(*step.entry, contents, call)));
                    if (step.descends)
                        reports.emplace_back([this, folder = step.entry] { return finishFolder(folder->name); });
                }
                return reportAll(std::move(reports));
            });
    }

    Result<TreeVisitor::Report> prepare(const FileEntry &listed, const std::string *contents, const Call &call) const
    {
        const std::string &file = listed.name;
        FileEntry entry = listed;
        entry.name = path::name(file);
        if (entry.type == FileType::Link && m_bulk.fetchesLinks) {
            if (!contents)
                return [this, &file] { return m_visitor.skip(file, {.message = "The link could not be read."}); };
            entry.target = *contents;
        }
        return m_visitor.prepare(file, entry,
                                 [this, &file, contents, &call](std::uint64_t limit, const ByteSink &sink) {
                                     return contents ? sink(std::string_view(*contents).substr(0, limit))
                                                     : m_files.read(path::join(m_root, file), limit, sink, call);
                                 });
    }

    Result<void> finishFolder(const std::string &folder) const
    {
        if (const std::optional<Error> obstacle = obstacleIn(folder))
            return m_visitor.skip(folder, *obstacle);
        if (const auto problem = m_listing.missed.find(folder); problem != m_listing.missed.end())
            return m_visitor.skip(folder, problem->second);
        if (!m_listing.unlisted.contains(folder))
            return {};

        // The visitor's own failures must end the walk, whatever their kind.
        bool hasBegun = false;
        TreeVisitor inner = m_visitor.below(folder);
        inner.examine = [&hasBegun, examine = inner.examine](auto &&...arguments) -> Result<TreeVisitor::Report> {
            return [&hasBegun, report = examine(arguments...)] {
                hasBegun = true;
                return report ? (*report)() : Failure(report.error());
            };
        };
        const Result<void> walked = m_files.walk(path::join(m_root, folder), inner, m_call);
        return walked || hasBegun ? walked : m_visitor.skip(folder, walked.error());
    }

    Files &m_files;
    const std::string &m_root;
    TreeListing m_listing;
    const BulkReader &m_bulk;
    const TreeVisitor &m_visitor;
    Call m_call;
    Group m_group;
    OrderedTasks m_tasks; ///< It comes last, because its threads use the rest.
};

} // namespace

Result<void> visitListing(Files &files, const std::string &root, TreeListing listing, const BulkReader &bulk,
                          const TreeVisitor &visitor, const Call &call)
{
    return ListingVisit(files, root, std::move(listing), bulk, visitor, call).run();
}

Result<TreeListing> listByLevels(const std::string &root, const BulkLister &listEach, const TreeVisitor &visitor)
{
    constexpr size_t maxFoldersAtOnce = 500;
    TreeListing tree;
    std::deque<std::string> waiting = {""};
    while (!waiting.empty() && tree.entries.size() < maxListedAtOnce) {
        std::vector<std::string> folders(std::min(waiting.size(), maxFoldersAtOnce));
        for (size_t place = 0; place < folders.size(); ++place)
            folders[place] = path::below(root, waiting[place]);
        for (Result<Listing> &listing : SP_TRY(listEach(folders))) {
            const std::string folder = std::move(waiting.front());
            waiting.pop_front();
            if (!listing && (folder.empty() || !concernsOneFile(listing.error())))
                return Failure(listing.error());
            if (!listing || listing->truncated)
                tree.missed.emplace(folder, listing ? listingCutShort(listing->entries.size()) : listing.error());
            for (FileEntry &entry : std::move(listing).value_or(Listing()).entries) {
                entry.name = path::below(folder, entry.name);
                if (!visitor.reaches(entry.name))
                    continue;
                if (entry.type == FileType::Folder && !holdsKernelFiles(path::join(root, entry.name))
                    && std::cmp_less(std::ranges::count(entry.name, '/'), maxFolderDepth)
                    && visitor.descends(entry.name))
                    waiting.push_back(entry.name);
                tree.entries.push_back(std::move(entry));
            }
        }
    }
    tree.unlisted.insert(waiting.begin(), waiting.end());
    return tree;
}

Result<void> walkInParallel(Files &files, const std::string &root, const TreeVisitor &visitor, const Call &call)
{
    const auto listEach = [&](const std::vector<std::string> &folders) -> Result<std::vector<Result<Listing>>> {
        std::vector<Result<Listing>> listings(folders.size());
        OrderedTasks tasks(parallelRequests, 2 * parallelRequests, call);
        for (size_t place = 0; place < folders.size(); ++place) {
            SP_TRY(tasks.post([&, place](const Call &asking) -> Result<OrderedTasks::Report> {
                listings[place] = files.list(folders[place], asking);
                if (!listings[place] && !concernsOneFile(listings[place].error()))
                    return Failure(listings[place].error());
                return reportNothing;
            }));
        }
        SP_TRY(tasks.finish());
        return listings;
    };
    const auto fetch = [&](std::span<BulkReader::Wanted> wanted, const Call &asking) -> Result<void> {
        for (auto &[entry, contents] : wanted) {
            Result<std::string> bytes = readWholeFile(files, path::join(root, entry->name), *entry->size, asking);
            if (bytes)
                contents = std::move(*bytes);
            else if (!concernsOneFile(bytes.error()))
                return Failure(bytes.error());
        }
        return {};
    };
    return visitListing(files, root, SP_TRY(listByLevels(root, listEach, visitor)),
                        {.fetch = fetch, .threads = parallelRequests, .maxFiles = 4}, visitor, call);
}

} // namespace sandpiper

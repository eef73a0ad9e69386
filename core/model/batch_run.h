#pragma once

#include "core/base/units.h"
#include "core/model/files.h"

#include <set>

namespace sandpiper {

/// A batch under way. A back end does the ordinary changes in bulk and takes them out of `left`. The rest are made one
/// at a time, which knows every special case and can say exactly what went wrong.
class BatchRun
{
public:
    /// A larger file is sent by itself, because its round trips no longer count.
    static constexpr std::uint64_t maxBulkFileSize = 4 * mebibyte;

    struct LoadedFile
    {
        std::string bytes;
        bool isExecutable = false;
    };

    BatchRun(std::string folder, FileBatch batch, const Call &terms);

    /// Records a failure that concerns one file. Any other is returned, to end the batch.
    [[nodiscard]] Result<void> fail(const std::string &file, Error why);
    [[nodiscard]] bool hasFailed(const std::string &file) const { return m_failures.contains(file); }

    /// Notes that a name was free when the batch began, so a file that has it is the batch's own.
    void noteFree(const std::string &file) { m_freeNames.insert(file); }

    /// Reads a file for sending in bulk. Returns nullopt if it is too large or cannot be read, so it should be left.
    [[nodiscard]] Result<std::optional<LoadedFile>> load(const FileBatch::Item &item) const;

    void addProgress(std::uint64_t bytes) { m_report(m_sent += bytes); }
    /// Returns a call for sending `total` bytes of which `contents` count as progress.
    [[nodiscard]] Call sending(std::uint64_t contents, std::uint64_t total);

    /// Makes the root, unless it is there. Returns whether it is new.
    [[nodiscard]] Result<bool> makeRoot(Files &files) const;
    [[nodiscard]] Result<BatchFailures> finishOneByOne(Files &files);

    std::string root;
    FileBatch left;
    Call call;            ///< It reports no progress.
    bool hasRoot = false; ///< The root is known to be a folder.

private:
    [[nodiscard]] Result<void> make(Files &files, const FileBatch::Item &item);
    [[nodiscard]] Result<void> writeFile(Files &files, const FileBatch::Item &item);

    std::function<void(std::uint64_t)> m_report;
    std::uint64_t m_sent = 0;
    BatchFailures m_failures;
    std::set<std::string> m_newFolders;
    std::set<std::string> m_freeNames;
};

/// Erases the elements whose flag is set.
template <typename Element>
void eraseFlagged(std::vector<Element> &elements, const std::vector<bool> &flags)
{
    std::erase_if(elements, [&](const Element &element) { return flags[&element - elements.data()]; });
}

} // namespace sandpiper

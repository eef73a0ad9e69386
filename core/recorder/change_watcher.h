#pragma once

#include "core/base/clock.h"
#include "core/base/system/descriptor.h"

#include <map>
#include <unordered_map>
#include <vector>

namespace sandpiper {

/// Learns from the kernel which paths of a workspace on this computer have been written.
class ChangeWatcher
{
public:
    static constexpr size_t maxFolders = 50'000;
    static constexpr size_t maxPaths = 50'000;

    /// A folder of this computer, and where it is in the workspace.
    struct Root
    {
        std::string source;
        std::string place; ///< Empty for the workspace itself.
    };

    struct Span
    {
        Timestamp from;
        Timestamp to;
    };

    /// Fails if the workspace has more folders than can be watched.
    [[nodiscard]] static Result<ChangeWatcher> start(std::vector<Root> roots);

    /// Returns whether drain() has anything to take. Safe to call while another thread drains.
    [[nodiscard]] bool hasNews() const;
    /// Takes the kernel's reports, and returns whether there were any. Fails if some were lost, and then the watcher is
    /// of no more use. `quietUntil` is when hasNews() was last false.
    [[nodiscard]] Result<bool> drain(Timestamp quietUntil);

    /// The paths that were written, each with the time in which that last happened.
    std::map<std::string, Span> changed;

private:
    using Folder = Root;

    [[nodiscard]] Result<void> watchBelow(const Folder &folder, size_t depth = 0);
    void unwatchBelow(const std::string &place);

    Descriptor m_kernel;
    std::vector<Root> m_roots;
    std::unordered_map<int, Folder> m_folders;
};

} // namespace sandpiper

#include "core/recorder/change_watcher.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/files.h"
#include "core/workspace/path_rules.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace sandpiper {

namespace {

constexpr std::uint32_t watchedEvents = IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE
                                        | IN_DONT_FOLLOW | IN_ONLYDIR | IN_EXCL_UNLINK;

/// Git rewrites these whenever it looks, and a checkpoint keeps neither.
bool isGitsScratchFile(const std::string &file)
{
    return (file.ends_with(".lock") || file.ends_with("/index")) && isInGitFolder(file) && !contains(file, "/hooks/");
}

} // namespace

Result<ChangeWatcher> ChangeWatcher::start(std::vector<Root> roots)
{
    ChangeWatcher watcher;
    watcher.m_kernel = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!watcher.m_kernel)
        return failSystem("Could not watch the workspace", errno);
    watcher.m_roots = std::move(roots);
    for (const Root &root : watcher.m_roots)
        SP_TRY(watcher.watchBelow(root));
    return watcher;
}

/// The sandbox could swap a link in meanwhile. That would only name paths to look at, which are read safely.
Result<void> ChangeWatcher::watchBelow(const Folder &folder, size_t depth)
{
    const int watch = inotify_add_watch(m_kernel.get(), folder.source.c_str(), watchedEvents);
    if (watch < 0)
        return errno == ENOENT || errno == ENOTDIR ? Result<void>()
                                                   : failSystem("Could not watch " + printable(folder.source), errno);
    m_folders[watch] = folder;
    if (m_folders.size() > maxFolders || depth > maxFolderDepth)
        return fail(ErrorKind::TooLarge, "The workspace has too many folders to watch.");

    std::error_code ended;
    for (std::filesystem::directory_iterator next(folder.source, ended); !ended && next != end(next);
         next.increment(ended)) {
        std::error_code ignored;
        if (next->is_symlink(ignored) || !next->is_directory(ignored))
            continue;
        const Folder inner{next->path(), path::below(folder.place, next->path().filename().native())};
        if (!holdsGitHistory(inner.place) && std::ranges::count(m_roots, inner.place, &Root::place) == 0)
            SP_TRY(watchBelow(inner, depth + 1));
    }
    return {};
}

void ChangeWatcher::unwatchBelow(const std::string &place)
{
    std::erase_if(m_folders, [&](const auto &watched) {
        return path::isWithin(watched.second.place, place) && inotify_rm_watch(m_kernel.get(), watched.first) <= 0;
    });
}

bool ChangeWatcher::hasNews() const
{
    int bytes = 0;
    return ioctl(m_kernel.get(), FIONREAD, &bytes) == 0 && bytes > 0;
}

Result<bool> ChangeWatcher::drain(Timestamp quietUntil)
{
    bool hasAny = false;
    alignas(inotify_event) std::array<char, 64 * size_t{1024}> buffer;
    // A sandbox that never stops writing must not keep this from returning.
    for (int reads = 0; reads < 32; ++reads) {
        const ssize_t length = read(m_kernel.get(), buffer.data(), buffer.size());
        if (length <= 0)
            break;
        for (const char *next = buffer.data(); next < buffer.data() + length;) {
            const auto &event = *reinterpret_cast<const inotify_event *>(next);
            next += sizeof(event) + event.len;
            if ((event.mask & IN_Q_OVERFLOW) != 0 || changed.size() > maxPaths)
                return fail(ErrorKind::TooLarge, "Too many files changed at once to follow them one by one.");
            if ((event.mask & IN_IGNORED) != 0)
                m_folders.erase(event.wd);
            const auto watched = m_folders.find(event.wd);
            if (watched == m_folders.end() || event.len == 0)
                continue;

            const Folder file{path::join(watched->second.source, event.name),
                              path::below(watched->second.place, event.name)};
            if (isGitsScratchFile(file.place))
                continue;
            hasAny = true;
            changed[file.place] = {quietUntil, now()};
            if ((event.mask & IN_ISDIR) != 0 && (event.mask & IN_MOVED_FROM) != 0)
                unwatchBelow(file.place);
            if ((event.mask & IN_ISDIR) != 0 && (event.mask & (IN_CREATE | IN_MOVED_TO)) != 0
                && !holdsGitHistory(file.place))
                SP_TRY(watchBelow(file));
        }
    }
    return hasAny;
}

} // namespace sandpiper

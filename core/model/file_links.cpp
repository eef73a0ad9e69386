#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/files.h"

#include <algorithm>
#include <deque>
#include <map>

namespace sandpiper {

Result<std::string> followLinksBy(const LinkReader &targetOf, const std::string &file)
{
    const std::vector<std::string> names = split(file, '/');
    std::deque<std::string> ahead(names.begin(), names.end());
    std::string reached = "/";
    for (int links = 0; !ahead.empty();) {
        const std::string next = path::resolve(reached, ahead.front());
        ahead.pop_front();
        const std::string target = next == "/" ? "" : SP_TRY(targetOf(next));
        if (target.empty()) {
            reached = next;
            continue;
        }
        if (++links > mostLinksFollowed)
            return path::resolve("/", file);
        const std::vector<std::string> route = split(target, '/');
        ahead.insert(ahead.begin(), route.begin(), route.end());
        if (target.starts_with('/'))
            reached = "/";
    }
    return reached;
}

Result<std::vector<std::string>> Files::followLinks(std::vector<std::string> files, const Call &call)
{
    std::map<std::string, Listing> seen;
    const auto targetOf = [&](const std::string &file) -> Result<std::string> {
        const std::string folder = path::parent(file);
        if (!seen.contains(folder)) {
            Result<Listing> listing = list(folder, call);
            if (!listing && !concernsOneFile(listing.error()))
                return Failure(listing.error());
            seen[folder] = std::move(listing).value_or(Listing());
        }
        const Listing &listing = seen[folder];
        const auto found = std::ranges::find(listing.entries, path::name(file), &FileEntry::name);
        if (found == listing.entries.end() && listing.truncated)
            return failOnFile(ErrorKind::TooLarge, folder, "holds too much to tell where its links lead.");
        return found == listing.entries.end() ? "" : found->target;
    };
    for (std::string &file : files)
        file = SP_TRY(followLinksBy(targetOf, file));
    return files;
}

} // namespace sandpiper

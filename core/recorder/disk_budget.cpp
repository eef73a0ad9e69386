#include "core/recorder/disk_budget.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/store/journal_thinning.h"
#include "core/store/usage_history.h"

#include <algorithm>
#include <map>

namespace sandpiper {

namespace {

std::uint64_t automaticBytesIn(const std::string &folder)
{
    std::uint64_t bytes = 0;
    for (const Checkpoint &checkpoint : Checkpoints(folder).list().value_or(std::vector<Checkpoint>()))
        bytes += checkpoint.addedBytes;
    return bytes;
}

std::multimap<std::uint64_t, std::string> checkpointFoldersBySize(const Fleet &fleet)
{
    const std::string parent = path::join(fleet.folders().data, "checkpoints");
    std::multimap<std::uint64_t, std::string> folders;
    for (const std::string &name : namesIn(parent, SIZE_MAX).value_or(std::vector<std::string>()))
        folders.emplace(automaticBytesIn(path::join(parent, name)), path::join(parent, name));
    return folders;
}

std::uint64_t totalOf(const std::multimap<std::uint64_t, std::string> &folders)
{
    std::uint64_t total = 0;
    for (const auto &[bytes, folder] : folders)
        total += bytes;
    return total;
}

} // namespace

Result<RecordingSize> measureRecording(const Fleet &fleet)
{
    return RecordingSize{SP_TRY(JournalThinning(fleet.journal()).bytesUsed()), totalOf(checkpointFoldersBySize(fleet))};
}

Result<void> keepWithinBudget(const Fleet &fleet, const Preferences &preferences, const Call &call)
{
    // The largest go first, so that one session cannot cost another its checkpoints.
    for (auto folders = checkpointFoldersBySize(fleet); totalOf(folders) > preferences.diskBudget / 2;) {
        SP_TRY(call.check());
        const std::uint64_t excess = totalOf(folders) - preferences.diskBudget / 2;
        const auto largest = folders.extract(std::prev(folders.end()));
        ignoreFailure(Checkpoints(largest.mapped()).thinAutomatic(excess, call.within(10s)));
        if (const std::uint64_t left = automaticBytesIn(largest.mapped()); left < largest.key())
            folders.emplace(left, largest.mapped());
    }

    const JournalThinning thinning(fleet.journal());
    SP_TRY(UsageHistory(fleet.journal()).thin(now()));
    if (preferences.keepsActivityFor)
        SP_TRY(thinning.deleteBefore(now() - *preferences.keepsActivityFor));
    return thinning.fitInto(preferences.diskBudget / 2, call);
}

} // namespace sandpiper

#include "core/backends/common/observer_folder.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/model/sessions/session_info.h"

#include <sys/stat.h>

namespace sandpiper {

Result<std::string> prepareObserverFolder(const std::string &folder)
{
    std::string mounted = mountedObserverFolder(folder);
    SP_TRY(makePrivateFolder(mounted));
    // The sandbox's user may be anyone.
    if (chmod(mounted.c_str(), 0755) != 0)
        return failSystem("Could not prepare " + printable(mounted), errno);
    return mounted;
}

} // namespace sandpiper

#pragma once

#include "core/base/clock.h"
#include "core/base/system/descriptor.h"

#include <map>
#include <optional>
#include <sys/types.h>

namespace sandpiper {

struct RecorderStatus
{
    pid_t process = 0;
    Timestamp since;
    bool isDetached = false;                       ///< If not, it is a `watch` in a terminal or a service.
    std::int64_t programTime = 0;                  ///< When its program was built or installed, in nanoseconds.
    std::map<std::string, std::string> unrecorded; ///< The hosts that it cannot reach, and why.

    bool operator==(const RecorderStatus &) const = default;
};

/// The folder through which the recorder and the windows know of each other. They hold locks there, so a process that
/// is killed is known to be gone. Making one does no I/O.
class RecorderFolder
{
public:
    explicit RecorderFolder(const std::string &dataFolder);

    [[nodiscard]] std::string lockFile() const;
    /// Makes this process the one recorder, until the descriptor closes. Fails as Exists if another is. From then on,
    /// this process must not call status(), because closing the file would release the lock.
    [[nodiscard]] Result<Descriptor> claim() const;
    /// Returns nullopt if no recorder is running.
    [[nodiscard]] std::optional<RecorderStatus> status() const;
    [[nodiscard]] Result<void> save(const RecorderStatus &status) const;

    /// Says that a window is open, until the descriptor closes.
    [[nodiscard]] Result<Descriptor> announceWindow() const;
    [[nodiscard]] bool isWindowOpen() const;

private:
    std::string m_folder;
};

} // namespace sandpiper

#pragma once

#include "core/base/system/environment.h"
#include "core/monitor/recorder_folder.h"

namespace sandpiper {

/// Starts and stops the one recorder that a user has, which is `sandpiperctl watch --background`.
class RecorderProcess
{
public:
    /// If this is set, neither the window nor `run` starts the recorder.
    static constexpr const char *offVariable = "SANDPIPER_NO_RECORDER";

    /// Does no I/O.
    explicit RecorderProcess(Environment environment);

    [[nodiscard]] std::optional<RecorderStatus> status() const { return m_folder.status(); }
    /// Starts the recorder unless one is running, and replaces one that an older Sandpiper started. It returns whether
    /// it started one, and does not wait for that.
    [[nodiscard]] Result<bool> start(const Call &call) const;
    /// Works like start(), unless the user has turned the recorder off.
    [[nodiscard]] Result<bool> startUnlessOff(const Call &call) const;
    [[nodiscard]] Result<RecorderStatus> awaitStart(const Call &call) const;
    /// Ends the recorder, and waits until it has gone.
    [[nodiscard]] Result<void> stop(const Call &call) const;

    /// Saves the switch, and does nothing else.
    [[nodiscard]] Result<void> saveSwitch(bool isOn, const Call &call) const;
    /// Stops the recorder, and keeps anything from starting it again.
    [[nodiscard]] Result<void> turnOff(const Call &call) const;

    [[nodiscard]] bool startsAtLogin() const;
    [[nodiscard]] Result<void> setStartsAtLogin(bool starts) const;

    /// Returns RecorderStatus::programTime for a program, or zero if it is not there.
    [[nodiscard]] static std::int64_t timeOfProgram(const std::string &program);

private:
    [[nodiscard]] std::string autostartFile() const;

    Environment m_environment;
    Folders m_folders;
    RecorderFolder m_folder;
};

} // namespace sandpiper

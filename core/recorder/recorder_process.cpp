#include "core/recorder/recorder_process.h"

#include "core/base/path.h"
#include "core/base/system/child_process.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/store/preferences.h"

#include <csignal>
#include <sys/stat.h>
#include <unistd.h>

namespace sandpiper {

namespace {

/// Quotes a word for the Exec line of a desktop entry, which is unescaped twice.
std::string quotedForDesktopEntry(std::string word)
{
    for (const char *special : {"\\", "\"", "`", "$"})
        word = replacedAll(word, special, std::string("\\") + special);
    return '"' + replacedAll(replacedAll(replacedAll(word, "\\", "\\\\"), "%", "%%"), "\n", "\\n") + '"';
}

} // namespace

RecorderProcess::RecorderProcess(Environment environment)
    : m_environment(std::move(environment))
    , m_folders(Folders::from(m_environment))
    , m_folder(m_folders.data)
{}

std::int64_t RecorderProcess::timeOfProgram(const std::string &program)
{
    // A package keeps the time of modification from its build, but cannot set this one.
    struct stat facts = {};
    return stat(program.c_str(), &facts) == 0 ? facts.st_ctim.tv_sec * 1'000'000'000 + facts.st_ctim.tv_nsec : 0;
}

Result<bool> RecorderProcess::start(const Call &call) const
{
    const std::string program = SP_TRY(findHelper("sandpiperctl"));
    if (const std::optional<RecorderStatus> running = status()) {
        if (!running->isDetached || running->programTime >= timeOfProgram(program))
            return false;
        SP_TRY(stop(call));
    }

    // The recorder's own folder is the root, so relative paths would mean something else to it.
    SP_TRY(makePrivateFolder(m_folders.data));
    std::map<std::string, std::string> variables = m_environment.variables();
    if (!m_environment.get("SANDPIPER_HOME").empty())
        variables["SANDPIPER_HOME"] = SP_TRY(realPath(m_folders.data));
    const std::string init = SP_TRY(findHelper("sandpiper-init"));
    SP_TRY(runInOwnSession({init, "--detach", program, "watch", "--background"}, {-1, -1, -1},
                           Environment(std::move(variables))));
    return true;
}

Result<bool> RecorderProcess::startUnlessOff(const Call &call) const
{
    if (!m_environment.get(offVariable).empty() || !SP_TRY(loadPreferences(m_folders.settings)).recordsInBackground)
        return false;
    return start(call);
}

Result<RecorderStatus> RecorderProcess::awaitStart(const Call &call) const
{
    for (const Call waiting = call.within(15s); waiting.check(); sleepFor(10ms, call.stop)) {
        if (const std::optional<RecorderStatus> running = status(); running && running->since != Timestamp())
            return *running;
    }
    SP_TRY(call.check());
    return fail(ErrorKind::Failed, "The recorder did not start.", {}, "Run “sandpiperctl watch” to see why.");
}

Result<void> RecorderProcess::stop(const Call &call) const
{
    const pid_t process = status().value_or(RecorderStatus()).process;
    for (const int signal : {SIGTERM, SIGKILL}) {
        if (!status())
            return {};
        // A recorder in another container has no id here.
        if (process <= 0 || kill(process, signal) != 0)
            break;
        for (const Call waiting = call.within(5s); waiting.check(); sleepFor(10ms, call.stop)) {
            if (status().value_or(RecorderStatus()).process != process)
                return {};
        }
        SP_TRY(call.check());
    }
    return status() ? fail(ErrorKind::Failed, "The recorder could not be stopped.") : Result<void>();
}

Result<void> RecorderProcess::saveSwitch(bool isOn, const Call &call) const
{
    Preferences preferences = SP_TRY(loadPreferences(m_folders.settings));
    return std::exchange(preferences.recordsInBackground, isOn) == isOn
               ? Result<void>()
               : savePreferences(m_folders.settings, preferences, call);
}

Result<void> RecorderProcess::turnOff(const Call &call) const
{
    SP_TRY(saveSwitch(false, call));
    SP_TRY(setStartsAtLogin(false));
    return stop(call);
}

std::string RecorderProcess::autostartFile() const
{
    const std::string chosen = m_environment.get("XDG_CONFIG_HOME");
    return (chosen.starts_with('/') ? chosen : m_environment.home() + "/.config")
           + "/autostart/sandpiper-recorder.desktop";
}

bool RecorderProcess::startsAtLogin() const
{
    return fileExists(autostartFile());
}

Result<void> RecorderProcess::setStartsAtLogin(bool starts) const
{
    if (!starts)
        return unlink(autostartFile().c_str()) == 0 || errno == ENOENT
                   ? Result<void>()
                   : failSystem("Could not delete " + printable(autostartFile()), errno);

    std::string command = quotedForDesktopEntry(SP_TRY(findHelper("sandpiperctl"))) + " watch --background";
    if (!m_environment.get("SANDPIPER_HOME").empty())
        command = "env " + quotedForDesktopEntry("SANDPIPER_HOME=" + SP_TRY(realPath(m_folders.data))) + " " + command;
    return savePrivateFile(autostartFile(), "[Desktop Entry]\nType=Application\nName=Sandpiper recorder\n"
                                            "Comment=Records what agents do in their sandboxes\nIcon=sandpiper\nExec="
                                                + command + "\n");
}

} // namespace sandpiper

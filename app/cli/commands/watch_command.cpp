#include "app/cli/command_context.h"
#include "app/cli/outage_notes.h"
#include "app/cli/output.h"
#include "core/base/formats/json.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/monitor/monitor.h"
#include "core/recorder/recorder.h"
#include "core/recorder/recorder_process.h"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <malloc.h>
#include <sys/inotify.h>
#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct WatchArguments
{
    bool printsUnit = false;
    bool asJson = false;
    bool isInBackground = false;
};

class AlertPrinter final : public OutageNotes
{
public:
    explicit AlertPrinter(bool asJson)
        : m_asJson(asJson)
    {}

private:
    void alertsTurned(const std::vector<Alert> &turned) override
    {
        for (const Alert &alert : turned)
            ignoreFailure(
                m_asJson ? printJson(alertAsJson(alert), -1)
                         : printLine(formatLocal(now()) + (alert.resolvedAt ? "  Resolved: " : "  ") + alert.text));
    }

    bool m_asJson;
};

constexpr std::string_view watchUnit =
#include "watch_unit.inc"
    ;

/// Ends the background recorder when the user turns it off.
class SwitchListener final : public OutageNotes
{
public:
    explicit SwitchListener(JointStop &stop)
        : m_stop(stop)
    {}

private:
    void preferencesChanged(const Preferences &preferences) override
    {
        if (!preferences.recordsInBackground)
            m_stop.request();
    }

    JointStop &m_stop;
};

/// Records until it is stopped, or until its program is replaced, which is what it returns. It exits at once if the
/// data folder goes, because an orderly end would bring that back.
Result<bool> record(Fleet &fleet, MonitorListener &listener, const std::optional<Environment> &desktop,
                    const Call &call)
{
    // Its many threads mostly wait, and a heap for each would only waste memory.
    mallopt(M_ARENA_MAX, 1);
    const RecorderFolder folder(fleet.folders().data);
    const Descriptor lock = SP_TRY(folder.claim());
    SP_TRY(fleet.journal().revision());
    const std::string program = SP_TRY(realPath("/proc/self/exe"));
    const RecorderStatus status{getpid(), now(), desktop.has_value(), RecorderProcess::timeOfProgram(program)};
    SP_TRY(folder.save(status));

    const Descriptor changes(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    inotify_add_watch(changes.get(), folder.lockFile().c_str(), IN_ATTRIB);
    inotify_add_watch(changes.get(), fleet.folders().data.c_str(), IN_MOVE_SELF);
    const Recorder recorder(fleet, listener, status, desktop);
    for (std::array<char, 4 * kibibyte> ignored; call.check();) {
        ignoreFailure(readSome(changes.get(), ignored, call.within(2s)));
        std::error_code gone;
        if (!std::filesystem::equivalent(folder.lockFile(), lock.procPath(), gone))
            _exit(succeeded);
        // A program that is still being written is given a moment.
        const std::int64_t time = RecorderProcess::timeOfProgram(program);
        if (desktop && time != status.programTime && time / 1'000'000 < epochMilliseconds(now() - 2s))
            return true;
    }
    return false;
}

Result<int> recordInBackground(const CommandContext &context)
{
    const Environment &desktop = context.fleet.environment();
    if (!SP_TRY(loadPreferences(context.fleet.folders().settings)).recordsInBackground)
        return succeeded;

    // Nobody is there to be asked, so no program is told where the screen is.
    std::map<std::string, std::string> variables = desktop.variables();
    for (const char *name : {"DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS", "GPG_TTY", "BROWSER"})
        variables.erase(name);
    variables[Tokens::noPromptsVariable] = "1";
    Fleet fleet((Environment(std::move(variables))));
    SP_TRY(fleet.reload());

    const std::string program = SP_TRY(realPath("/proc/self/exe"));
    JointStop stop({context.call.stop});
    SwitchListener listener(stop);
    const Result<bool> isReplaced = record(fleet, listener, desktop, {stop.token()});
    if (!failedWith(isReplaced, ErrorKind::Exists) && SP_TRY(isReplaced))
        execl(program.c_str(), program.c_str(), "watch", "--background", nullptr);
    return succeeded;
}

Result<int> watchFleet(const CommandContext &context, const WatchArguments &arguments)
{
    if (arguments.printsUnit)
        return printUnit(watchUnit).map([] { return succeeded; });
    if (arguments.isInBackground)
        return recordInBackground(context);

    SP_TRY(context.fleet.journal().revision());
    printNote("Recording the activity of " + counted(context.fleet.members().size(), "host") + ".");
    AlertPrinter printer(arguments.asJson);
    while (context.call.check()) {
        if (const Result<bool> ended = record(context.fleet, printer, std::nullopt, context.call);
            !failedWith(ended, ErrorKind::Exists))
            return ended.map([](bool) { return succeeded; });

        printNote("A recorder is running already. This takes over if that one ends.");
        const Monitor monitor(context.fleet, printer);
        while (RecorderFolder(context.fleet.folders().data).status() && sleepFor(1s, context.call.stop))
            continue;
    }
    return succeeded;
}

} // namespace

void addWatchCommand(Subcommands &commands)
{
    const auto watch = commands.add("watch", "Be the recorder, and print alerts, until interrupted", watchFleet);
    watch.parser.add_flag("--json", watch.arguments.asJson, "Print each alert as one line of JSON");
    // This is how the window, “run” and “recorder start” run it.
    watch.parser.add_flag("--background", watch.arguments.isInBackground)->group("");
    watch.parser.add_flag("--print-unit", watch.arguments.printsUnit, "Print a systemd user unit that runs “watch”");
}

} // namespace sandpiper::cli

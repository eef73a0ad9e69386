#include "app/cli/command_context.h"
#include "app/cli/outage_notes.h"
#include "app/cli/output.h"
#include "app/cli/tls_options.h"
#include "core/base/formats/json.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/monitor/monitor.h"
#include "core/recorder/recorder.h"
#include "core/recorder/recorder_process.h"
#include "core/service/team_server.h"
#include "core/store/alert_json.h"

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
    service::ListenRequest listen;
};

/// Prints alerts, and keeps the metrics if they are served.
class AlertPrinter final : public OutageNotes
{
public:
    AlertPrinter(bool asJson, team::Metrics *metrics)
        : m_asJson(asJson)
        , m_metrics(metrics)
    {}

private:
    void hostsChanged(std::vector<HostStatus> hosts) override
    {
        if (m_metrics)
            m_metrics->setHosts(hosts);
        OutageNotes::hostsChanged(std::move(hosts));
    }

    void rowsChanged(std::vector<SessionRow> rows) override
    {
        if (m_metrics)
            m_metrics->putRows(rows);
    }

    void rowsRemoved(std::vector<SessionKey> keys) override
    {
        if (m_metrics)
            m_metrics->removeRows(keys);
    }

    void alertsChanged(const std::vector<Alert> &open) override
    {
        if (m_metrics)
            m_metrics->setAlerts(open);
    }

    void alertsTurned(const std::vector<Alert> &turned) override
    {
        for (const Alert &alert : turned)
            ignoreFailure(
                m_asJson ? printJson(alertAsJson(alert), -1)
                         : printLine(formatLocal(now()) + (alert.resolvedAt ? "  Resolved: " : "  ") + alert.text));
    }

    bool m_asJson;
    team::Metrics *m_metrics;
};

constexpr std::string_view watchUnit =
#include "watch_unit.inc"
    ;

constexpr std::string_view teamUnit =
#include "team_unit.inc"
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
Result<bool> record(Fleet &fleet, MonitorListener &listener, const std::optional<Environment> &desktop, bool isFollowed,
                    const Call &call)
{
    // Its many threads mostly wait, and a heap for each would only waste memory. Those that serve followers do not.
    mallopt(M_ARENA_MAX, isFollowed ? 8 : 1);
    const RecorderFolder folder(fleet.folders().data);
    const Descriptor lock = SP_TRY(folder.claim());
    SP_TRY(fleet.journal().revision());
    const std::string program = SP_TRY(realPath("/proc/self/exe"));
    const RecorderStatus status{getpid(), now(), desktop.has_value(), RecorderProcess::timeOfProgram(program)};
    SP_TRY(folder.save(status));

    const Descriptor changes(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    inotify_add_watch(changes.get(), folder.lockFile().c_str(), IN_ATTRIB);
    inotify_add_watch(changes.get(), fleet.folders().data.c_str(), IN_MOVE_SELF);
    Recorder recorder(fleet, listener, status, desktop);
    if (isFollowed)
        recorder.hurryEvents();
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
    const Result<bool> isReplaced = record(fleet, listener, desktop, false, {stop.token()});
    if (!failedWith(isReplaced, ErrorKind::Exists) && SP_TRY(isReplaced))
        execl(program.c_str(), program.c_str(), "watch", "--background", nullptr);
    return succeeded;
}

Result<std::unique_ptr<service::TeamServer>> serveRecord(Fleet &fleet, const service::ListenRequest &request)
{
    std::unique_ptr<service::TeamServer> server = SP_TRY(service::TeamServer::start(fleet, request));
    if (!server->pin().empty())
        printNote("The pin of its certificate is " + server->pin());
    if (SP_TRY(team::Roster(fleet.folders().settings).load()).empty())
        printNote("Nobody has a token yet. “sandpiperctl recorder operator add NAME” makes one.");
    printNote("Serving the record at " + server->address());
    return server;
}

Result<int> watchFleet(const CommandContext &context, const WatchArguments &arguments)
{
    const bool listens = !arguments.listen.place.empty();
    if (arguments.printsUnit)
        return printUnit(listens ? replacedAll(std::string(teamUnit), "0.0.0.0:8443", arguments.listen.place)
                                 : std::string(watchUnit))
            .map([] { return succeeded; });
    if (arguments.isInBackground)
        return recordInBackground(context);

    SP_TRY(context.fleet.journal().revision());
    const auto server = listens ? SP_TRY(serveRecord(context.fleet, arguments.listen)) : nullptr;
    printNote("Recording the activity of " + counted(context.fleet.members().size(), "host") + ".");
    while (context.call.check()) {
        AlertPrinter printer(arguments.asJson, server ? &server->metrics() : nullptr);
        if (const Result<bool> ended = record(context.fleet, printer, std::nullopt, listens, context.call);
            !failedWith(ended, ErrorKind::Exists))
            return ended.map([](bool) { return succeeded; });

        printNote("A recorder is running already. This takes over if that one ends.");
        Monitor monitor(context.fleet, printer);
        if (listens)
            monitor.hurryEvents();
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
    watch.parser.add_flag("--print-unit", watch.arguments.printsUnit,
                          "Print a systemd user unit that runs “watch”, or with --listen a system unit");
    CLI::Option *listen = watch.parser
                              .add_option("--listen", watch.arguments.listen.place,
                                          "Be a team's recorder: serve the record and /metrics here")
                              ->type_name("ADDRESS:PORT");
    for (CLI::Option *option : addTlsOptions(watch.parser, watch.arguments.listen.tls))
        option->needs(listen);
    watch.parser
        .add_flag("--behind-proxy", watch.arguments.listen.isBehindProxy,
                  "Allow plain HTTP beyond loopback, because a proxy with TLS is in front")
        ->needs(listen);
}

} // namespace sandpiper::cli

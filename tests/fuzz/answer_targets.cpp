// What servers say about their sandboxes.

#include "core/assurance/kernel_view.h"
#include "core/backends/daytona/sandbox_facts.h"
#include "core/backends/engine/api/events.h"
#include "core/backends/engine/containers/container.h"
#include "core/backends/kubernetes/pod_facts.h"
#include "core/backends/sandboxd/server_info.h"
#include "core/backends/sandboxd/session_report.h"
#include "core/backends/shell/shell_files.h"
#include "core/base/path.h"
#include "tests/fuzz/targets.h"

namespace sandpiper::fuzz {
namespace {

Target jsonTarget(const std::function<bool(const Json &)> &read, const char *seed)
{
    return {[read](const std::string &input) { return parseJson(input).map(read).value_or(false); }, {jsonSeed(seed)}};
}

void describeFully(const SessionInfo &session)
{
    require(session.workDir.starts_with('/'));
    require(session.address().find('\n') == std::string::npos);
    std::ignore = session.exitReason();
}

bool readContainer(const Json &answer)
{
    static const auto tools = engine::ToolCatalog::load({});
    const engine::Container container(answer);
    describeFully(container.info("host", *tools));
    std::ignore = container.details();
    std::ignore = container.healthCheck();
    std::ignore = engine::usageFromStats(answer);
    return !container.id().empty();
}

bool readEngineEvent(const Json &answer)
{
    const std::optional<engine::EngineEvent> event = engine::EngineEvent::parse(answer);
    return event && event->lifecycle("host") && !formatUtc(event->at()).empty();
}

bool readPod(const Json &answer)
{
    static const kubernetes::Cluster cluster{.hostName = "host", .api = {"", "", Environment()}};
    const std::vector<SessionInfo> sessions = kubernetes::sessionsOfPod(answer, cluster);
    require(!sessions.empty());
    for (const SessionInfo &session : sessions) {
        describeFully(session);
        std::ignore = kubernetes::detailsOf(answer, kubernetes::containerOf(answer, session));
        std::ignore = kubernetes::activityOfEvent(answer, session);
    }
    describeFully(kubernetes::sessionOfClaim(answer, cluster));
    return !sessions.front().id.empty();
}

bool readServiceSession(const Json &answer)
{
    const Result<sandboxd::SessionReport> report = sandboxd::SessionReport::parse(answer);
    if (report)
        std::ranges::for_each(sandboxd::describeSessions({*report}, "host", {}, true), describeFully);
    return report.has_value();
}

bool readDaytonaSandbox(const Json &answer)
{
    if (!daytona::isPresent(answer))
        return false;
    describeFully(daytona::sessionOf(answer, {}));
    std::ignore = daytona::detailsOf(answer);
    return true;
}

bool readKernelView(const std::string &output)
{
    const Result<KernelView> view = KernelView::fromInside(output);
    if (view)
        std::ignore = std::tuple(view->mounts(), view->memoryLimit(), view->swapLimit(), view->cpuLimit());
    return view.has_value();
}

class LyingShell final : public Commands
{
public:
    std::string output;

    Result<CommandOutcome> run(const Command &command, const Call &) override
    {
        SP_TRY(command.output(output));
        return CommandOutcome{0};
    }
};

bool readShellListing(const std::string &output)
{
    LyingShell shell;
    shell.output = output;
    ShellFiles files({shell});
    ignoreFailure(files.stat("/a", {}));
    int folders = 0;
    const auto visit = [](const std::string &file, const FileEntry &, const TreeVisitor::Reader &read) {
        require(path::staysBelow(file));
        ignoreFailure(readWholeFile(read, 100));
        return Result<void>();
    };
    ignoreFailure(
        files.walk("/a", {.visit = visit, .enters = [&folders](const std::string &) { return ++folders < 20; }}, {}));
    const std::vector<FileEntry> entries = files.list("/", {}).value_or(Listing()).entries;
    require(std::ranges::all_of(entries, [](const FileEntry &entry) { return path::isPlainName(entry.name); }));
    return !entries.empty();
}

} // namespace

Targets answerTargets()
{
    using namespace std::string_literals;
    Targets all;
    all["container"] =
        jsonTarget(readContainer, "{'Id': 'ab', 'Name': '/sandboxd-1', 'Created': '2026-01-02T03:04:05.678Z', 'State': "
                                  "{'Status': 'exited', 'ExitCode': 137, 'OOMKilled': true}, "
                                  "'Config': {'Image': 'i', 'Env': ['A=1'], 'Cmd': ['sh'], 'WorkingDir': '/w', "
                                  "'Labels': {'dev.lcode.sandbox': '1'}, 'Healthcheck': {'Test': ['CMD', 'x']}}, "
                                  "'HostConfig': {'Memory': 100, 'MemorySwap': 200, 'NanoCpus': 5, 'CpuQuota': 5, "
                                  "'CpuPeriod': 10, 'PidsLimit': 9, 'CapAdd': ['SYS_ADMIN'], 'Tmpfs': {'/t': 'ro'}}, "
                                  "'Mounts': [{'Type': 'bind', 'Source': '/run', 'Destination': '/w', 'RW': true}], "
                                  "'memory_stats': {'usage': 9, 'stats': {'inactive_file': 3}}}");
    all["engine-event"] =
        jsonTarget(readEngineEvent, "{'Type': 'container', 'Action': 'die', 'time': 17, 'timeNano': 17000, 'Actor': "
                                    "{'ID': 'ab', 'Attributes': {'name': 'n', 'exitCode': '137'}}}");
    all["pod"] =
        jsonTarget(readPod, "{'metadata': {'name': 'p', 'uid': 'u', 'creationTimestamp': '2026-01-02T03:04:05Z', "
                            "'labels': {'a': 'b'}}, 'count': 2, "
                            "'spec': {'hostPID': true, 'volumes': [{'name': 'v', 'hostPath': {'path': '/'}}], "
                            "'containers': [{'name': 'c', 'image': 'i', "
                            "'env': [{'name': 'A', 'value': '1'}], 'volumeMounts': [{'name': 'v', 'mountPath': '/w'}], "
                            "'resources': {'limits': {'memory': '64Mi', 'cpu': '500m'}}}]}, "
                            "'status': {'phase': 'Failed', 'containerStatuses': [{'name': 'c', 'restartCount': 1, "
                            "'state': {'terminated': {'exitCode': 137, 'reason': 'OOMKilled'}}}]}}");
    all["sandboxd-session"] = jsonTarget(
        readServiceSession, "{'session_id': 's1', 'runtime': 'r', 'tenant': 't', 'alive': true, 'state': 'running', "
                            "'created_at': 1700000000.5, 'last_activity': 1700000001, 'idle_seconds': 2}");
    all["daytona-sandbox"] =
        jsonTarget(readDaytonaSandbox, "{'id': 'd', 'name': 'n', 'state': 'started', 'user': 'u', 'cpu': 1, 'memory': "
                                       "2, 'disk': 3, 'autoStopInterval': 15, 'autoDeleteInterval': 0, "
                                       "'labels': {'a': 'b'}, 'env': {'A': '1'}, 'createdAt': '2026-01-02T03:04:05Z', "
                                       "'lastActivityAt': '2026-01-02T03:04:05Z'}");
    all["kernel-view"] = {
        readKernelView,
        {"==> /proc/1/status\nUid:\t0\t0\n==> /proc/1/mounts\ntmpfs /a\\040b tmpfs rw,size=64k 0 0\n==> "
         "/g/memory.max\n100\n==> /g/cpu.max\n5000 10000\n"}};
    all["shell-listing"] = {readShellListing,
                            {"81a4 5 1700000000 0 0 ./a/\na1ff 1 1700000000 0 0 ./l/\nlink ./l/a\n\0end\n"s}};
    return all;
}

} // namespace sandpiper::fuzz

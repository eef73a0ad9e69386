#include "app/cli/session_choice.h"

#include "app/cli/output.h"
#include "core/base/text.h"
#include "core/base/threads/ordered_tasks.h"
#include "core/gate/permission_manager.h"
#include "core/monitor/session_filter.h"
#include "core/store/alert_log.h"
#include "core/store/preferences.h"

#include <CLI/CLI.hpp>

#include <future>

namespace sandpiper::cli {
namespace {

/// Takes two samples half a second apart, because a rate of CPU use needs two.
void measure(HostHandle &host, std::vector<SessionRow> &rows, const Call &call)
{
    const auto lacksRate = [](const SessionRow &row) { return row.usage && !row.usage->cpuPercent; };
    std::vector<SessionInfo> sessions;
    std::ranges::transform(rows, std::back_inserter(sessions), &SessionRow::info);
    for (const Milliseconds pause : {0ms, 500ms}) {
        if (pause > 0ms && std::ranges::none_of(rows, lacksRate))
            return;
        sleepFor(pause, call.stop);
        const std::vector<Result<Usage>> usages = host.measure(sessions, call);
        for (size_t place = 0; place < rows.size(); ++place) {
            const Usage earlier = rows[place].usage.value_or(Usage());
            rows[place].usage = usages[place] ? std::optional(withCpuRate(*usages[place], earlier)) : std::nullopt;
        }
    }
}

Result<void> measureDisks(HostHandle &host, std::vector<SessionRow> &rows, const Call &call)
{
    OrderedTasks tasks(4, 16, call);
    for (SessionRow &row : rows) {
        SP_TRY(tasks.post([&host, &row](const Call &own) -> Result<OrderedTasks::Report> {
            const auto diskOf = [&own](const std::shared_ptr<SessionHandle> &session) {
                return session->diskUsed(own.within(30s));
            };
            if (const Result<std::uint64_t> bytes = host.open(row.info).and_then(diskOf))
                row.figures.diskBytes = *bytes;
            return reportNothing;
        }));
    }
    return tasks.finish();
}

Result<std::vector<SessionInfo>> listAndCatchUp(HostHandle &host, const Call &call)
{
    std::vector<SessionInfo> sessions = SP_TRY(host.list(call));
    std::ranges::sort(sessions, {}, &SessionInfo::name);
    // Where the host has no idle timer, idle times come from the journal, which may have missed the latest commands.
    if (!std::ranges::all_of(sessions, [](const SessionInfo &session) { return session.traits->useResetsIdleTimer; }))
        host.catchUpUnlessWatched(call);
    return sessions;
}

Result<std::vector<SessionInfo>> sessionsOf(const std::vector<std::shared_ptr<HostHandle>> &hosts,
                                            const CommandContext &context, ListedRows &listed)
{
    std::vector<std::future<Result<std::vector<SessionInfo>>>> answers;
    answers.reserve(hosts.size());
    for (const std::shared_ptr<HostHandle> &host : hosts)
        answers.push_back(
            std::async(std::launch::async, [&context, host] { return listAndCatchUp(*host, context.call); }));

    std::vector<SessionInfo> all;
    for (size_t place = 0; place < hosts.size(); ++place) {
        Result<std::vector<SessionInfo>> sessions = answers[place].get();
        SP_TRY(context.call.check());
        listed.isComplete &= sessions.has_value();
        if (!sessions) {
            printError(sessions.error(), hosts[place]->name());
            continue;
        }
        std::ranges::move(*sessions, std::back_inserter(all));
        if (const std::string note = hosts[place]->note(); !note.empty())
            printNote(hosts[place]->name() + ": " + note);
    }

    // A service's sessions look the same whether or not their engine was asked for too.
    const auto runsInService = [](const SessionInfo &one) {
        return !one.isContainer && !one.serviceSessionId.empty() && one.state == SessionState::Running;
    };
    if (hosts.size() < context.fleet.members().size() && std::ranges::any_of(all, runsInService))
        std::ranges::copy_if(
            context.fleet.containers(context.call), std::back_inserter(all),
            [&hosts](const SessionInfo &one) { return std::ranges::count(hosts, one.host, &HostHandle::name) == 0; });
    return context.fleet.join(std::move(all));
}

Result<std::vector<SessionRow>> rowsOf(HostHandle &host, const std::vector<SessionInfo> &sessions,
                                       const SessionFilter &filter, bool measures, const CommandContext &context)
{
    Journal &journal = context.fleet.journal();
    const auto approvals =
        PermissionManager(context.fleet).approvalBox().waiting(context.call).value_or(std::vector<Approval>());
    const std::vector<Alert> alerts = AlertLog(journal).list().value_or(std::vector<Alert>());
    std::vector<SessionRow> rows;
    for (const SessionInfo &session : sessions) {
        if (session.host != host.name())
            continue;
        SessionRow &row = rows.emplace_back(
            SessionRow{.info = session, .lastCommand = journal.lastCommand(session.key()).value_or(std::nullopt)});
        row.figures = FigureLog(journal).of(session.key()).value_or(SessionFigures());
        if (host.isThisComputer())
            row.work = std::make_shared<Work>(host.workOf(session.id).load().value_or(Work()));
        if (const auto &container = session.container.info)
            row.parts.push_back({container->host, container->name});
        row.noteApprovals(approvals);
        for (const Alert &alert : alerts) {
            const bool applies = alert.subject == session.key() && !alert.isQuiet();
            row.usesCpuForLong |= applies && alert.kind == Alert::SustainedCpu;
            row.hasGrowingDisk |= applies && alert.kind == Alert::GrowingDisk;
            row.lostContainment |= applies && alert.kind == Alert::ContainmentEnded;
            row.lostProcessToMemory |= applies && alert.kind == Alert::OutOfMemory;
        }
    }
    if (measures || filter.needsUsage())
        measure(host, rows, context.call);
    if (measures || filter.needsDisk())
        SP_TRY(measureDisks(host, rows, context.call));
    std::erase_if(rows, [&filter](const SessionRow &row) { return !filter.accepts(row, now()); });
    return rows;
}

Result<SessionFilter> parseFilter(const CommandContext &context, const std::string &text)
{
    Result<SessionFilter> plain = SessionFilter::parse(text);
    if (!failedWith(plain, ErrorKind::NotFound))
        return plain;
    return SessionFilter::parse(text, SP_TRY(loadPreferences(context.fleet.folders().settings)).savedFilters);
}

} // namespace

Result<ListedRows> listRows(const CommandContext &context, const RowRequest &request)
{
    const SessionFilter filter = SP_TRY(parseFilter(context, request.filter));
    std::vector<std::shared_ptr<HostHandle>> hosts;
    for (const std::string &name :
         request.hosts.empty() ? std::set<std::string>{""} : std::set(request.hosts.begin(), request.hosts.end()))
        std::ranges::move(SP_TRY(context.hosts(name)), std::back_inserter(hosts));

    ListedRows listed;
    std::vector<SessionInfo> sessions = SP_TRY(sessionsOf(hosts, context, listed));
    std::erase_if(sessions, [&hosts](const SessionInfo &one) {
        return std::ranges::count(hosts, one.host, &HostHandle::name) == 0;
    });
    listed.otherContainers = std::erase_if(
        sessions, [&request](const SessionInfo &one) { return one.tool.empty() && !request.allContainers; });

    std::vector<std::future<Result<std::vector<SessionRow>>>> answers;
    answers.reserve(hosts.size());
    for (const std::shared_ptr<HostHandle> &host : hosts)
        answers.push_back(std::async(std::launch::async,
                                     [&, host] { return rowsOf(*host, sessions, filter, request.measures, context); }));
    for (auto &answer : answers)
        std::ranges::move(SP_TRY(answer.get()), std::back_inserter(listed.rows));
    SP_TRY(context.call.check());
    return listed;
}

void addFilterOption(CLI::App &parser, std::string &filter, const std::string &description)
{
    addChecked(parser, "--filter", filter, description, [](const std::string &text) {
        // Whether a saved filter exists is known only once the settings have been read.
        const Result<SessionFilter> parsed = SessionFilter::parse(text);
        return failedWith(parsed, ErrorKind::NotFound) ? Result<void>() : parsed.map([](const auto &) {});
    });
}

void SessionChoice::addTo(CLI::App &parser)
{
    parser.add_option("HOST/SESSION", addresses, "Sessions, by name or id. With --filter, the hosts to look on");
    addFilterOption(parser, filter, "Act on every session that matches, such as 'tenant:acme idle>1h'");
    parser.parse_complete_callback([this, &parser] {
        // A filter from a variable that is not set would otherwise mean everything.
        if (parser.count("--filter") > 0 && SessionFilter::parse(filter).map(&SessionFilter::isEmpty).value_or(false))
            throw CLI::ValidationError("--filter", "it is empty, and would match every session");
        if (filter.empty() && addresses.empty())
            throw CLI::RequiredError("HOST/SESSION");
        for (const std::string &address : addresses) {
            const auto [host, nameOrId] = SessionAddress::parse(address);
            if (host.empty() || nameOrId.empty() == filter.empty())
                throw CLI::ValidationError(
                    "HOST/SESSION", filter.empty()
                                        ? "write it like local/scratch; “sandpiperctl ps” lists hosts and sessions"
                                        : "with --filter, name only hosts");
        }
    });
}

Result<SessionChoice::Opened> SessionChoice::open(const CommandContext &context, Ability ability) const
{
    Opened opened;
    if (filter.empty()) {
        std::set<SessionKey> seen;
        for (const std::string &address : addresses) {
            std::shared_ptr<SessionHandle> session = SP_TRY(context.sessionFor(ability, address));
            if (seen.insert(session->info().key()).second)
                opened.sessions.push_back(std::move(session));
        }
        return opened;
    }

    const ListedRows listed = SP_TRY(listRows(context, {addresses, filter}));
    opened.isComplete = listed.isComplete;
    for (const SessionRow &row : listed.rows)
        opened.sessions.push_back(SP_TRY(SP_TRY(context.fleet.host(row.info.host))->open(row.info)));
    if (opened.sessions.empty())
        printNote("No session matches the filter.");
    return opened;
}

} // namespace sandpiper::cli

#include "views/sessions/session_columns.h"

#include "core/base/path.h"
#include "core/base/units.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr std::array<SessionColumn, SessionColumn::Count> sessionColumns = {{
    {SessionColumn::Name, "name", QT_TRANSLATE_NOOP("SessionColumn", "Name"), 176, 116},
    {SessionColumn::State, "state", QT_TRANSLATE_NOOP("SessionColumn", "State"), 156, 146},
    {SessionColumn::Agent, "agent", QT_TRANSLATE_NOOP("SessionColumn", "Agent"), 112, 96},
    {SessionColumn::Project, "project", QT_TRANSLATE_NOOP("SessionColumn", "Project or tenant"), 130, 120},
    {SessionColumn::Host, "host", QT_TRANSLATE_NOOP("SessionColumn", "Host"), 116, 96},
    {SessionColumn::Tool, "tool", QT_TRANSLATE_NOOP("SessionColumn", "Started by"), 116, 82},
    {SessionColumn::Runtime, "runtime", QT_TRANSLATE_NOOP("SessionColumn", "Runtime"), 110, 76},
    {SessionColumn::Tenant, "tenant", QT_TRANSLATE_NOOP("SessionColumn", "Tenant"), 90, 66},
    {SessionColumn::LastCommand, "command", QT_TRANSLATE_NOOP("SessionColumn", "Now"), 300, 96},
    {SessionColumn::Changes, "changes", QT_TRANSLATE_NOOP("SessionColumn", "Changes"), 176, 74, "_files"},
    {SessionColumn::Cpu, "cpu", QT_TRANSLATE_NOOP("SessionColumn", "CPU"), 124, 54, "_percent"},
    {SessionColumn::Memory, "memory", QT_TRANSLATE_NOOP("SessionColumn", "Memory"), 96, 80, "_bytes"},
    {SessionColumn::Disk, "disk", QT_TRANSLATE_NOOP("SessionColumn", "Disk"), 84, 76, "_bytes"},
    {SessionColumn::Processes, "processes", QT_TRANSLATE_NOOP("SessionColumn", "Processes"), 86, 86, ""},
    {SessionColumn::Idle, "idle", QT_TRANSLATE_NOOP("SessionColumn", "Idle"), 70, 58, "_seconds"},
    {SessionColumn::Closes, "closes", QT_TRANSLATE_NOOP("SessionColumn", "Closes in"), 104, 100, "_seconds"},
}};

Cell notKnownCell(const QString &why = {})
{
    return {unknownMark, why.isEmpty() ? SessionColumn::tr("Not known") : why, Tone::Muted};
}

Cell memoryCell(const SessionRow &row)
{
    if (!row.usage || !row.usage->memoryBytes)
        return notKnownCell();
    const std::uint64_t used = *row.usage->memoryBytes;
    const QString limit = row.memoryLimit() ? SessionColumn::tr("of %1").arg(shown(formatSize(*row.memoryLimit())))
                                            : SessionColumn::tr("with no limit");
    return {shown(formatSize(used)), exactSize(used) + ' ' + limit,
            row.isNearMemoryLimit() ? Tone::Warning : Tone::Plain};
}

Cell idleCell(const SessionRow &row)
{
    const std::optional<Milliseconds> idle = row.idleTime(now());
    if (!idle)
        return notKnownCell(row.work && row.info.traits->blindSpot.empty()
                                ? SessionColumn::tr("What runs in its terminals is not seen.")
                                : shown(row.info.traits->blindSpot));
    return {shown(formatAge(*idle)), SessionColumn::tr("Not used since %1").arg(shown(formatLocal(now() - *idle)))};
}

Cell stateCell(const SessionRow &row)
{
    const StateLook look = lookOf(row);
    if (const QString why = explainConcern(row); !why.isEmpty() && look.tone != Tone::Warning)
        return {"▲ " + capitalised(shown(row.concern())), look.words + ". " + why, Tone::Warning};
    if (row.awaitsReview() && !row.staleSince && look.tone != Tone::Bad)
        return {"✓ " + SessionColumn::tr("Done, to review"), look.words, Tone::Good};
    return {look.text(), explainState(row), look.tone};
}

Cell projectCell(const SessionRow &row)
{
    if (!row.work || row.work->project.empty())
        return {shown(row.info.tenant)};
    // A copy's branch has the sandbox's name, so it would only take up room.
    const Work &work = *row.work;
    const std::string branch = work.branch.empty() ? "" : " · " + work.branch;
    return {.text = shown(path::name(work.project) + (work.branch.ends_with("/" + row.info.name) ? "" : branch)),
            .toolTip = shown(work.project + branch),
            .icon = Theme::icon("branch")};
}

Cell nowCell(const SessionRow &row)
{
    const SessionFigures &figures = row.figures;
    const bool isTaken = !figures.takenAs.empty() && (!figures.changes || figures.reviewedAt >= figures.changes->at);
    if (isTaken && row.agentState() != AgentState::Working && row.agentState() != AgentState::Waiting)
        return {SessionColumn::tr("Taken as %1").arg(shown(figures.takenAs)), {}, Tone::Muted};
    if (const QString note = shown(row.agentNote()); !note.isEmpty())
        return {note, note};
    return row.lastCommand
               ? Cell{commandText(*row.lastCommand), shown(row.lastCommand->description()), Tone::Muted, true}
               : Cell();
}

Cell diskCell(const SessionRow &row)
{
    const SessionFigures &figures = row.figures;
    if (!figures.diskBytes)
        return notKnownCell();
    return {sizeText(figures.diskBytes),
            SessionColumn::tr("%1, measured at %2")
                .arg(exactSize(*figures.diskBytes), shortTime(figures.diskMeasuredAt.value_or(now()))),
            row.hasGrowingDisk ? Tone::Warning : Tone::Plain};
}

Cell closesCell(const SessionRow &row)
{
    if (!row.timeLeft(now()))
        return {};
    return {timeLeftOf(row),
            (row.info.traits->expires
                 ? SessionColumn::tr("It expires at %1, even if it is in use")
                 : SessionColumn::tr("Unless the session is used, its service closes it at the first check after %1"))
                .arg(shown(formatLocal(now() + row.timeLeft(now()).value_or(0ms)))),
            row.timeLeft(now()) < 2min ? Tone::Warning : Tone::Plain};
}

std::optional<double> wholeSeconds(std::optional<Milliseconds> time)
{
    return time ? std::optional<double>(*time / 1s) : std::nullopt;
}

} // namespace

const SessionColumn &SessionColumn::at(int id)
{
    return sessionColumns.at(id);
}

std::optional<SessionColumn::Id> SessionColumn::storedAs(std::string_view name)
{
    const auto *found = std::ranges::find(sessionColumns, name, &SessionColumn::storedName);
    return found == sessionColumns.end() ? std::nullopt : std::optional(found->id);
}

Qt::Alignment SessionColumn::alignment() const
{
    return (isNumber() && id != Changes ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter;
}

Cell SessionColumn::cell(const SessionRow &row, const LiveFleet &live) const
{
    const SessionInfo &info = row.info;
    const Usage usage = row.usage.value_or(Usage());
    switch (id) {
    case Name:
        if (const Exposure *danger = info.danger())
            return {"▲ " + shown(info.name),
                    tr("%1 is not contained. %2").arg(shown(info.address()), shown(danger->explanation())), Tone::Bad};
        return {shown(info.name), shown(info.address())};
    case State:
        return stateCell(row);
    case Agent:
        return {shown(row.work && !row.work->agentTitle.empty() ? row.work->agentTitle : info.tool), {}, Tone::Muted};
    case Project:
        return projectCell(row);
    case Host: {
        const HostStatus *host = live.host(info.host);
        return {info.host == localHostName ? shown(info.host) : live.hostTitle(info.host), shown("host:" + info.host),
                Tone::Muted, false, host ? iconOf(host->entry.config) : QIcon()};
    }
    case Changes:
        if (!row.figures.changes)
            return notKnownCell();
        // Another tool's sandbox may have been at work before its first checkpoint.
        if (row.figures.changes->files == 0 && info.tool != "Sandpiper")
            return notKnownCell(tr("None since Sandpiper first saw it. Earlier changes are not known."));
        return {changesText(*row.figures.changes), tr("Since its first checkpoint, as the recorder last counted"),
                row.figures.changes->files > 0 ? Tone::Plain : Tone::Muted};
    case Disk:
        return diskCell(row);
    case Tool:
        return info.tool.empty() ? notKnownCell(tr("Not recognised as an agent sandbox"))
                                 : Cell{shown(info.tool), {}, Tone::Muted};
    case Runtime:
        return {shown(info.runtime), {}, Tone::Muted};
    case Tenant:
        return {shown(info.tenant), {}, Tone::Muted};
    case Cpu:
        if (!usage.cpuPercent)
            return notKnownCell();
        return {QString::number(*usage.cpuPercent, 'f', 0) + '%',
                tr("%1% of one core").arg(*usage.cpuPercent, 0, 'f', 1)};
    case Memory:
        return memoryCell(row);
    case Processes:
        return usage.processes ? Cell{QString::number(*usage.processes)} : notKnownCell();
    case Idle:
        return idleCell(row);
    case Closes:
        return closesCell(row);
    default:
        return nowCell(row);
    }
}

std::string SessionColumn::text(const SessionRow &row) const
{
    switch (id) {
    case Name:
        return row.info.name;
    case State:
        return lookOf(row).words.toStdString();
    case Agent:
        return row.work ? row.work->agentTitle : "";
    case Project:
        return row.work ? row.work->project : "";
    case Host:
        return row.info.host;
    case Tool:
        return row.info.tool;
    case Runtime:
        return row.info.runtime;
    case Tenant:
        return row.info.tenant;
    case LastCommand:
        return row.lastCommand ? row.lastCommand->description() : "";
    default:
        return {};
    }
}

std::optional<double> SessionColumn::number(const SessionRow &row, Timestamp at) const
{
    const Usage usage = row.usage.value_or(Usage());
    switch (id) {
    case Cpu:
        return usage.cpuPercent;
    case Memory:
        return usage.memoryBytes;
    case Disk:
        return row.figures.diskBytes;
    case Changes:
        return row.figures.changes ? std::optional<double>(row.figures.changes->files) : std::nullopt;
    case Processes:
        return usage.processes;
    case Idle:
        return wholeSeconds(row.idleTime(at));
    case Closes:
        return wholeSeconds(row.timeLeft(at));
    default:
        return std::nullopt;
    }
}

} // namespace sandpiper

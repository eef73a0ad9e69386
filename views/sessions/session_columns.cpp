#include "views/sessions/session_columns.h"

#include "core/base/path.h"
#include "core/base/units.h"

#include <algorithm>

namespace sandpiper {
namespace {

constexpr std::array<SessionColumn, SessionColumn::Count> sessionColumns = {{
    {SessionColumn::Name, "name", QT_TRANSLATE_NOOP("SessionColumn", "Name"), 256, 120},
    {SessionColumn::State, "state", QT_TRANSLATE_NOOP("SessionColumn", "State"), 140, 138},
    {SessionColumn::Agent, "agent", QT_TRANSLATE_NOOP("SessionColumn", "Agent"), 110, 102},
    {SessionColumn::Project, "project", QT_TRANSLATE_NOOP("SessionColumn", "Project"), 140, 72},
    {SessionColumn::Host, "host", QT_TRANSLATE_NOOP("SessionColumn", "Host"), 116, 110},
    {SessionColumn::Tool, "tool", QT_TRANSLATE_NOOP("SessionColumn", "Started by"), 100, 82},
    {SessionColumn::Runtime, "runtime", QT_TRANSLATE_NOOP("SessionColumn", "Runtime"), 110, 76},
    {SessionColumn::Tenant, "tenant", QT_TRANSLATE_NOOP("SessionColumn", "Tenant"), 90, 66},
    {SessionColumn::Cpu, "cpu", QT_TRANSLATE_NOOP("SessionColumn", "CPU"), 118, 54, "_percent"},
    {SessionColumn::Memory, "memory", QT_TRANSLATE_NOOP("SessionColumn", "Memory"), 144, 88, "_bytes"},
    {SessionColumn::Processes, "processes", QT_TRANSLATE_NOOP("SessionColumn", "Processes"), 86, 86, ""},
    {SessionColumn::Idle, "idle", QT_TRANSLATE_NOOP("SessionColumn", "Idle"), 70, 54, "_seconds"},
    {SessionColumn::Closes, "closes", QT_TRANSLATE_NOOP("SessionColumn", "Closes in"), 104, 100, "_seconds"},
    {SessionColumn::LastCommand, "command", QT_TRANSLATE_NOOP("SessionColumn", "Latest"), 104, 96},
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

/// Most agents wrap every command in a shell, which would fill the column with the same words.
Cell commandCell(const QString &command)
{
    QString script = command;
    for (const char *wrapper : {"sh -c '", "/bin/sh -c '", "bash -c '", "/bin/bash -c '"}) {
        if (command.startsWith(wrapper) && command.endsWith('\'') && command.count('\'') == 2)
            script = command.section('\'', 1, 1);
    }
    return {script, command, Tone::Muted, true};
}

Cell closesCell(const SessionRow &row)
{
    if (!row.timeLeft(now()))
        return {};
    return {timeLeftOf(row),
            SessionColumn::tr("Unless the session is used, its service closes it at the first check after %1")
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
    return (isNumber() ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter;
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
        if (const SessionRow *counterpart = live.counterpartOf(info))
            return {
                shown(info.name) + " ⇄ "
                    + shown(info.manager.empty() ? counterpart->info.host : counterpart->info.name),
                tr("%1 and %2 are the same sandbox").arg(shown(info.address()), shown(counterpart->info.address()))};
        return {shown(info.name), shown(info.address())};
    case State:
        if (const QString concern = explainConcern(row); !concern.isEmpty())
            return {lookOf(row).text() + " ▲", concern, Tone::Warning};
        return {lookOf(row).text(), explainState(row), lookOf(row).tone};
    case Agent:
        return {shown(text(row)), {}, Tone::Muted};
    case Project:
        if (text(row).empty())
            return {};
        // A copy's branch has the sandbox's name, so it would only take up room.
        return {shown(path::name(row.work->project)
                      + (row.work->branch.empty() || row.work->branch.ends_with("/" + info.name)
                             ? ""
                             : " · " + row.work->branch)),
                shown(row.work->project + (row.work->branch.empty() ? "" : " · " + row.work->branch))};
    case Host:
        return {live.hostTitle(info.host), shown("host:" + info.host)};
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
        if (const QString note = shown(row.agentNote()); !note.isEmpty())
            return {note, note};
        return row.lastCommand ? commandCell(shown(row.lastCommand->description())) : Cell();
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

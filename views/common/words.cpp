#include "views/common/words.h"

#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gate/session_handle.h"

#include <QCoreApplication>
#include <QDateTime>
#include <QIcon>
#include <QLocale>

namespace sandpiper {

QString shown(std::string_view bytes)
{
    return QString::fromStdString(printable(bytes));
}

QString shown(const Error &error)
{
    return shown(error.text());
}

QString plainToolTip(const QString &text)
{
    constexpr qsizetype maxLength = 2000;
    const QString bounded = text.size() > maxLength ? text.left(maxLength) + "…" : text;
    const char *wrapping = text.size() > 80 ? "pre-wrap" : "pre";
    return text.isEmpty() ? text : QString("<p style='white-space:%1'>%2</p>").arg(wrapping, bounded.toHtmlEscaped());
}

QString withoutMnemonic(QString text)
{
    return text.replace('&', "&&");
}

QString exactSize(std::uint64_t bytes)
{
    return QObject::tr("%1 bytes").arg(QLocale(QLocale::English).toString(qulonglong(bytes)));
}

QString shortTime(Timestamp time)
{
    const QDateTime local = QDateTime::fromMSecsSinceEpoch(epochMilliseconds(time));
    const QDate today = QDate::currentDate();
    if (local.date() == today)
        return local.toString("HH:mm:ss");
    return local.toString(local.date().year() == today.year() ? "d MMM HH:mm" : "d MMM yyyy");
}

QString modeText(std::optional<unsigned> permissions)
{
    return permissions ? QString("%1").arg(*permissions, 4, 8, QChar('0')) : QString();
}

QString firstFew(QStringList lines, qsizetype maximum)
{
    if (const qsizetype more = lines.size() - maximum; more > 1) {
        lines.resize(maximum);
        lines << QObject::tr("and %1 more").arg(more);
    }
    return lines.join('\n');
}

QStringList linesOf(const std::vector<Omission> &omissions)
{
    QStringList lines;
    for (const Omission &omission : omissions)
        lines << (omission.file.empty() ? QString() : shown(omission.file) + ": ") + shown(omission.reason);
    return lines;
}

StateLook lookOf(const SessionRow &row)
{
    const SessionInfo &info = row.info;
    if (row.staleSince)
        return {"?", QObject::tr("Seen %1 ago").arg(shown(formatAge(now() - *row.staleSince))), Tone::Muted};

    const auto heading = [](const std::string &words) { return capitalised(shown(words)); };
    const auto stageOr = [&](const QString &state) { return info.stage.empty() ? state : heading(info.stage); };
    if (!info.trouble.empty() && info.state != SessionState::Removing)
        return {"✕", heading(info.trouble), Tone::Bad};

    if (const std::optional<AgentState> agent = row.agentState(); agent && info.state == SessionState::Running) {
        const std::array<StateLook, 4> looks = {{{"●", QObject::tr("Working"), Tone::Busy},
                                                 {"▲", QObject::tr("Waiting for you"), Tone::Warning},
                                                 {"✓", QObject::tr("Done"), Tone::Good},
                                                 {"✕", QObject::tr("Failed"), Tone::Bad}}};
        return looks.at(static_cast<size_t>(*agent));
    }

    switch (info.state) {
    case SessionState::Running:
        return {"●", stageOr(QObject::tr("Running")), Tone::Good};
    case SessionState::Starting:
    case SessionState::Busy:
        return {"○", stageOr(QObject::tr("Starting")), Tone::Warning};
    case SessionState::Archived:
        return {"■", QObject::tr("Archived"), Tone::Muted};
    case SessionState::Paused:
        return {"◐", QObject::tr("Paused"), Tone::Asleep};
    case SessionState::Hibernated:
        return {"◐", QObject::tr("Hibernated"), Tone::Asleep};
    case SessionState::Closed:
        return {"■", QObject::tr("Closed"), Tone::Muted};
    case SessionState::Created:
        return {"○", QObject::tr("Not started"), Tone::Muted};
    case SessionState::Removing:
        return {"○", stageOr(QObject::tr("Removing")), Tone::Muted};
    case SessionState::Folder:
        return {"□", QObject::tr("Not isolated"), Tone::Warning};
    case SessionState::Stopped:
        if (!row.failure().empty())
            return {"✕", shown(info.exitReason()), Tone::Bad};
        if (row.isAsleep() && !info.exitCode)
            return {"◐", stageOr(QObject::tr("Stopped")), Tone::Asleep};
        return {"■", info.exitCode ? shown(info.exitReason()) : stageOr(QObject::tr("Stopped")), Tone::Muted};
    case SessionState::Unknown:
        break;
    }
    return {"?", QObject::tr("Unknown"), Tone::Muted};
}

QString explainState(const SessionRow &row)
{
    const SessionInfo &info = row.info;
    if (row.staleSince && info.state == SessionState::Folder)
        return QObject::tr("Its host has been offline since %1.").arg(shortTime(*row.staleSince));
    if (row.staleSince)
        return QObject::tr("Its host is offline. At %1 it was %2.")
            .arg(shortTime(*row.staleSince), shown(nameOf(info.state)));
    if (!info.trouble.empty())
        return QObject::tr("It is not running: %1. %2")
            .arg(shown(info.trouble), shown(maskSecrets(info.troubleDetail)).left(600))
            .trimmed();
    if (const KeptTerminal *agent = row.work ? row.work->agentTerminal() : nullptr;
        agent && info.state == SessionState::Running) {
        if (!row.question.empty() || (agent->isRunning && row.agentState()))
            return shown(row.agentNote());
        if (agent->exitCode)
            return QObject::tr("%1 ended with exit code %2.").arg(shown(agent->title)).arg(*agent->exitCode);
        return (agent->isRunning ? QObject::tr("%1 has not said whether it is working or waiting.")
                                 : QObject::tr("%1 was ended."))
            .arg(shown(agent->title));
    }
    if (info.state == SessionState::Paused && info.container.info)
        return QObject::tr("Its container is paused. %1").arg(shown(info.traits->fateWhenPaused));
    if (info.state == SessionState::Hibernated || info.state == SessionState::Closed) {
        const QString source =
            info.abilities.has(Ability::StoredFiles)
                ? QObject::tr("Everything shown here comes from the stored workspace and the service's records.")
                : QObject::tr("Everything shown here comes from the service's records.");
        return source + ' '
               + (info.state == SessionState::Closed
                      ? QObject::tr("Viewing it does not reopen the session.")
                      : QObject::tr("Viewing it does not wake the session or reset its idle timer."));
    }
    if (info.outOfMemory && info.memoryLimit)
        return QObject::tr("It was killed on reaching its memory limit, which is now %1.")
            .arg(shown(formatSize(*info.memoryLimit)));
    if (info.outOfMemory)
        return QObject::tr("It was killed because its host ran out of memory.");
    if (info.exitCode == 137)
        return QObject::tr("It was killed (exit code 137). Its host does not report that memory was the cause.");
    if (info.exitCode == 139)
        return QObject::tr("Its main program crashed with a segmentation fault (exit code 139).");
    if (info.exitCode)
        return QObject::tr("Its main program ended with exit code %1.").arg(*info.exitCode);
    return info.state == SessionState::Folder || info.state == SessionState::Unknown
               ? shown(info.traits->whyMissing(Ability::Commands))
               : QString();
}

QString titleOf(Alert::Kind kind)
{
    const std::array titles = {QObject::tr("Out of memory"),
                               QObject::tr("Near a memory limit"),
                               QObject::tr("Pool nearly full"),
                               QObject::tr("Host offline"),
                               QObject::tr("About to close, not exported"),
                               QObject::tr("An agent is waiting"),
                               QObject::tr("An agent has finished"),
                               QObject::tr("High CPU for long"),
                               QObject::tr("Disk growing"),
                               QObject::tr("Failed exit"),
                               QObject::tr("Service restarted"),
                               QObject::tr("Approval overdue"),
                               QObject::tr("Policy drift"),
                               QObject::tr("Containment ended")};
    return titles.at(kind);
}

QString explainConcern(const SessionRow &row)
{
    QStringList reasons;
    if (row.staleSince || lookOf(row).tone == Tone::Bad)
        return {};
    if (row.info.isNetworkCut)
        reasons << QObject::tr("Its network is cut. Its menu can restore it.");
    if (row.lostContainment)
        reasons << QObject::tr("The container whose network was cut is gone. Its next one has the usual network.");
    if (row.lostProcessToMemory)
        reasons << QObject::tr("One of its processes was killed for lack of memory.");
    if (row.hasGrowingDisk)
        reasons << QObject::tr("Its disk use is growing fast, and is now %1.").arg(sizeText(row.figures.diskBytes));
    if (row.usesCpuForLong)
        reasons << QObject::tr("It has used a lot of CPU for a long time. Its Overview lists the processes.");
    if (row.isNearMemoryLimit())
        reasons << QObject::tr("It uses %1% of its memory limit.").arg(qRound(100 * row.memoryShare().value_or(0)));
    if (row.closesUnexported)
        reasons << QObject::tr("It closes in %1, and has not been exported since its agent last worked.")
                       .arg(timeLeftOf(row));
    return reasons.join(' ');
}

QString timeLeftOf(const SessionRow &row)
{
    const std::optional<Milliseconds> left = row.timeLeft(now());
    if (!left)
        return {};
    return *left == 0ms ? QObject::tr("a moment") : shown(formatDuration(*left));
}

QString titleOf(Ability action, const SessionInfo &session)
{
    // The core names them in English, for the journal.
    [[maybe_unused]] constexpr std::array forTranslators = {
        QT_TRANSLATE_NOOP("Actions", "Start"),   QT_TRANSLATE_NOOP("Actions", "Resume"),
        QT_TRANSLATE_NOOP("Actions", "Wake"),    QT_TRANSLATE_NOOP("Actions", "Reopen"),
        QT_TRANSLATE_NOOP("Actions", "Stop"),    QT_TRANSLATE_NOOP("Actions", "Hibernate"),
        QT_TRANSLATE_NOOP("Actions", "Pause"),   QT_TRANSLATE_NOOP("Actions", "Kill"),
        QT_TRANSLATE_NOOP("Actions", "Archive"), QT_TRANSLATE_NOOP("Actions", "Remove"),
        QT_TRANSLATE_NOOP("Actions", "Close"),   QT_TRANSLATE_NOOP("Actions", "Purge")};
    return QCoreApplication::translate("Actions", actionName(action, session).c_str());
}

QString capitalised(QString text)
{
    return text.replace(0, 1, text.left(1).toUpper());
}

QString sizeText(std::optional<std::uint64_t> bytes)
{
    return bytes ? shown(formatSize(*bytes)) : unknownMark;
}

QString cpuTimeText(std::optional<double> seconds)
{
    if (!seconds)
        return unknownMark;
    const Milliseconds time(std::llround(*seconds * 1000));
    return shown(time < 1min ? formatElapsed(time) : formatDuration(time));
}

QString changesText(const ChangeCount &changes)
{
    if (changes.files == 0)
        return QObject::tr("None");
    const QString files = QObject::tr("%n file(s)", nullptr, static_cast<int>(changes.files));
    return changes.addedLines
               ? QString("%1 +%2 −%3").arg(files).arg(*changes.addedLines).arg(changes.deletedLines.value_or(0))
               : files;
}

QString commandText(const ActivityEvent &command)
{
    QString script = shown(firstBytes(command.description(), 1000));
    for (const char *wrapper : {"sh -c '", "/bin/sh -c '", "bash -c '", "/bin/bash -c '"}) {
        if (script.startsWith(wrapper) && script.endsWith('\'') && script.count('\'') == 2)
            script = script.section('\'', 1, 1);
    }
    if (command.phase == Phase::Running)
        return script + " · " + shown(formatAge(std::max(now() - command.at, 0ms)));
    return script + " · " + QObject::tr("%1 ago").arg(shown(formatAge(std::max(now() - command.end(), 0ms))));
}

QIcon iconOf(const HostConfig &host)
{
    static const std::map<std::string, const char *> byScheme = {
        {"unix", "container"}, {"tcp", "container"}, {"ssh", "command"}, {"http", "service"},
        {"https", "service"},  {"k8s", "cluster"},   {"file", "folder"}};
    const auto known = byScheme.find(host.scheme());
    return Theme::icon(known != byScheme.end() ? known->second : host.name == localHostName ? "computer" : "cloud");
}

QIcon iconOf(Ability action)
{
    constexpr std::array<const char *, lifecycleActions.size()> names = {"start",   "stop",   "pause", "kill",
                                                                         "archive", "remove", "remove"};
    return Theme::icon(names.at(static_cast<size_t>(action)));
}

bool destroysSession(Ability action)
{
    return action == Ability::Remove || action == Ability::Purge;
}

} // namespace sandpiper

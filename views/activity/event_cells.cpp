#include "views/activity/event_cells.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <QRegularExpression>

#include <map>

namespace sandpiper {

namespace {

QIcon iconOf(const ActivityEvent &event)
{
    using enum ActivityKind;
    static const std::map<ActivityKind, const char *> names = {
        {Command, "command"}, {Gap, "gap"}, {Connection, "network"}, {Prompt, "prompt"}, {Reply, "reply"}};
    const auto named = names.find(event.kind);
    if (named != names.end())
        return Theme::icon(named->second);
    return event.kind == Process ? QIcon() : Theme::icon(event.source == ActivitySource::AgentLog ? "file" : "event");
}

} // namespace

Cell actorCell(const ActivityEvent &event)
{
    if (event.kind == ActivityKind::Gap)
        return {QObject::tr("Gap"), {}, Tone::Warning};
    if (event.kind == ActivityKind::Process || event.kind == ActivityKind::Prompt)
        return {};
    if (event.actor == Actor::Agent)
        return {QObject::tr("Agent"), QObject::tr("Run by an agent, or by something other than your Sandpiper")};
    if (!event.operatorName.empty())
        return {shown(event.operatorName),
                QObject::tr("Done by %1, according to your team's recorder").arg(shown(event.operatorName)),
                Tone::Asleep};
    if (event.actor == Actor::Operator)
        return {QObject::tr("Operator"), QObject::tr("Done through Sandpiper"), Tone::Asleep};
    return {QObject::tr("Host"), {}, Tone::Muted};
}

Cell whatCell(const ActivityEvent &event)
{
    const bool isCode =
        (event.kind == ActivityKind::Command || event.kind == ActivityKind::Process) && !event.summary.empty();
    const bool isSpoken = event.kind == ActivityKind::Prompt || event.kind == ActivityKind::Reply;
    // A cell has room for less, and laying out a whole script for each paint would be slow.
    const std::string start = shortened(event.description(), 400);
    const QString text = isSpoken ? shown(replacedAll(start, "\n", " ")) : shown(start);
    const Tone usual = event.actor == Actor::Host ? Tone::Muted : Tone::Plain;
    return {event.kind == ActivityKind::Prompt ? "“" + text + "”" : text,
            {},
            event.kind == ActivityKind::Gap ? Tone::Warning : usual,
            isCode,
            iconOf(event)};
}

Cell filesCell(const ActivityEvent &event)
{
    if (event.areChangesGuessed)
        return {QObject::tr("%n file(s)?", nullptr, static_cast<int>(event.changedFiles)),
                QObject::tr("Changed while this or a neighbouring command ran"), Tone::Muted};
    return event.changedFiles == 0 ? Cell()
                                   : Cell{QObject::tr("%n file(s)", nullptr, static_cast<int>(event.changedFiles)),
                                          QObject::tr("Changed while this ran"), Tone::Busy};
}

Cell outcomeCell(const ActivityEvent &event)
{
    const Tone usual = event.phase == Phase::Running ? Tone::Good : Tone::Muted;
    // A whole sentence has its place below the table.
    const QString outcome = shown(event.outcome());
    const bool isRefusal = event.wasRefused();
    const QString inAWord = isRefusal ? QObject::tr("refused") : QObject::tr("failed");
    return {isRefusal || outcome.endsWith('.') ? inAWord : outcome, (outcome + '\n' + shown(event.decision)).trimmed(),
            event.hasFailed() ? Tone::Bad : usual};
}

Cell tookCell(const ActivityEvent &event)
{
    return event.duration
               ? Cell{shown(formatElapsed(*event.duration)), QString("%1 ms").arg(event.duration->count()), Tone::Muted}
               : Cell();
}

Cell sourceCell(ActivitySource source)
{
    switch (source) {
    case ActivitySource::Observed:
        return {QObject::tr("observed"), QObject::tr("The kernel reported it"), Tone::Muted};
    case ActivitySource::Gateway:
        return {QObject::tr("gateway"), QObject::tr("The sandbox's gateway, or the rules, reported it"), Tone::Muted};
    case ActivitySource::Sampled:
        return {QObject::tr("sampled"), QObject::tr("It was running when Sandpiper looked. Short programs are missed"),
                Tone::Muted};
    case ActivitySource::AgentLog:
        return {QObject::tr("agent's log"), QObject::tr("This is the agent's own account, which it could have made up"),
                Tone::Muted};
    case ActivitySource::Host:
        break;
    }
    return {QObject::tr("host"), QObject::tr("The host reported it, or it was done through Sandpiper"), Tone::Muted};
}

QStringList shownLines(std::string_view text)
{
    static const QRegularExpression colours("\x1b\\[[0-9;]*m");
    QStringList lines;
    for (QString line : QString::fromUtf8(QByteArrayView(text)).remove(colours).split('\n')) {
        line.chop(line.endsWith('\r') ? 1 : 0);
        lines << shown(line.replace('\t', "    ").toStdString());
    }
    while (!lines.isEmpty() && lines.back().isEmpty())
        lines.removeLast();
    return lines;
}

QStringList linesAbout(const ActivityEvent &event)
{
    QStringList lines = shownLines(event.description()) + shownLines(event.problem) + shownLines(event.decision);
    if (!event.folder.empty())
        lines << QObject::tr("Started in %1").arg(shown(event.folder));
    if (event.duration)
        lines << QObject::tr("It took %1.").arg(tookCell(event).text);
    if (event.source != ActivitySource::Host)
        lines << sourceCell(event.source).toolTip + '.';
    if (event.tokens != TokenCounts())
        lines << QObject::tr("This turn used %L1 input and %L2 output tokens.")
                     .arg(event.tokens.input)
                     .arg(event.tokens.output);
    if (!event.output.empty()) {
        lines << QString()
              << (event.logKey.empty() ? QObject::tr("It printed last:")
                                       : QObject::tr("By the agent's own account, it printed last:"));
        lines << shownLines(event.output);
    }
    return lines;
}

} // namespace sandpiper

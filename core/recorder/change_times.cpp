#include "core/recorder/change_times.h"

#include "core/base/path.h"

#include <algorithm>
#include <span>

namespace sandpiper {

namespace {

using Span = ChangeWatcher::Span;

/// A file's times come from a clock that lags by up to one tick of the kernel.
constexpr Milliseconds fileClockLag = 10ms;

Span spanOfChange(const Difference &difference, const ChangePeriod &period)
{
    const auto isPlausible = [&period](Span span) {
        return span.to >= period.span.from && span.from <= period.span.to;
    };
    // A file keeps its times when its folder is renamed, and the sandbox can set its time of modification.
    if (const TreeItem *item = difference.after) {
        const Timestamp touched = fromEpochMilliseconds(item->touchedAt / 1'000'000);
        if (const Span span{touched, touched + fileClockLag}; isPlausible(span))
            return span;
    }
    for (std::string file = difference.file(); !file.empty(); file = path::above(file)) {
        if (const auto watched = period.watched.find(file); watched != period.watched.end())
            return watched->second;
    }
    if (const TreeItem *item = difference.after; item && item->touchedAt == 0) {
        const Timestamp second = std::chrono::floor<std::chrono::seconds>(fromEpochMilliseconds(item->modifiedAt));
        // Docker drops the fraction of a second, and Podman rounds it.
        if (const Span span{second - 500ms, second + 1s}; isPlausible(span))
            return {std::max(span.from, period.span.from), std::min(span.to, period.span.to)};
    }
    return period.span;
}

/// Returns the commands that may have made a change within the span, oldest first.
std::vector<const ActivityEvent *> candidatesWithin(Span span, const ChangePeriod &period)
{
    std::vector<const ActivityEvent *> likely;
    std::vector<const ActivityEvent *> unlikely;
    for (const ActivityEvent &event : period.work) {
        // A host reports an end a little late, so the last comparison saw the work of one that ended just after it.
        const bool wasCompared = event.at < period.span.from && event.end() < period.span.from + 250ms;
        if (event.at <= span.to && event.end() >= span.from)
            (wasCompared && span.to - span.from > fileClockLag ? unlikely : likely).push_back(&event);
    }
    return likely.empty() ? unlikely : likely;
}

/// Returns one moment that all the candidates share if there is one, and otherwise a moment within each.
std::vector<Timestamp> momentsWithin(Span span, const ChangePeriod &period)
{
    constexpr size_t maxCandidates = 32;
    const std::vector<const ActivityEvent *> candidates = candidatesWithin(span, period);
    if (candidates.empty())
        return {span.from + (span.to - span.from) / 2};
    const auto startOf = [&span](const ActivityEvent *event) { return std::max(span.from, event->at); };
    const Timestamp lastStart = startOf(candidates.back());
    const auto endsEarlier =
        std::ranges::find_if(candidates, [lastStart](const ActivityEvent *event) { return event->end() < lastStart; });
    if (endsEarlier == candidates.end())
        return {lastStart};
    // Within one tick, a command that is about to end is likelier than one that has only just begun.
    if (span.to - span.from <= fileClockLag)
        return {startOf(*endsEarlier)};

    std::vector<Timestamp> moments;
    std::ranges::transform(std::span(candidates).last(std::min(candidates.size(), maxCandidates)),
                           std::back_inserter(moments), startOf);
    return moments;
}

} // namespace

std::vector<FileChange> timesOfChanges(const std::vector<Difference> &differences, const ChangePeriod &period)
{

    std::vector<FileChange> changes;
    for (const Difference &difference : differences) {
        const TreeItem &item = difference.after ? *difference.after : *difference.before;
        if (item.role == TreeItem::GitRef || (item.type == FileType::Folder && item.role == TreeItem::Itself))
            continue;
        if (changes.size() >= FileChanges::maxAtOnce)
            break;

        const std::vector<Timestamp> moments = momentsWithin(spanOfChange(difference, period), period);
        const char *status = !difference.before ? "added" : difference.after ? "modified" : "deleted";
        for (const Timestamp moment : moments)
            changes.push_back({.at = moment, .file = item.file, .status = status, .isGuess = moments.size() > 1});
    }
    return changes;
}

} // namespace sandpiper

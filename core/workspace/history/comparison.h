#pragma once

#include "core/workspace/history/differences.h"
#include "core/workspace/risks.h"

#include <memory>

namespace sandpiper {

/// One of the two states of a workspace that are compared.
struct Side
{
    std::string title; ///< "first seen", "HEAD (1a2b3c4)", "now".
    std::optional<Timestamp> at;
    std::shared_ptr<const Snapshot> snapshot;
    std::function<Result<std::string>(const ObjectId &id)> load;

    /// Returns a file's bytes, a link's target, a ref's value or a listed folder's list. For anything else it returns
    /// an empty string.
    [[nodiscard]] Result<std::string> contentsOf(const TreeItem *item) const;
};

enum class ChangeStatus { Added, Modified, Deleted, Renamed };

[[nodiscard]] std::string_view nameOf(ChangeStatus status);

struct LineCounts
{
    size_t added = 0;
    size_t deleted = 0;
};

struct Change : Difference
{
    bool modeChanged = false;
    int similarity = 100;            ///< For a rename, in percent.
    std::vector<Risk> risks;         ///< The most urgent first.
    std::optional<LineCounts> lines; ///< For text, once countLines() has run.

    [[nodiscard]] ChangeStatus status() const;
    [[nodiscard]] const TreeItem &item() const { return after ? *after : *before; }

    /// Returns whether there is a copy of each side that exists.
    [[nodiscard]] bool isKept() const { return (!before || before->isKept()) && (!after || after->isKept()); }
};

struct Comparison
{
    Side before;
    Side after;
    std::vector<Change> changes; ///< By their most urgent risk, then by path. They point into the two snapshots.
    std::vector<Omission> notCompared;
    std::vector<std::string> caveats; ///< Sentences on what neither list can show.
    bool isThorough = true;           ///< If not, a file whose size and times were forged could have been missed.
};

/// Compares two states. A folder is listed only if nothing in it is, as when it is empty or its mode has changed.
[[nodiscard]] Result<Comparison> compareSides(Side before, Side after, const RiskRules &rules, const Call &call);

/// Fills in the line counts of the first few thousand changes.
[[nodiscard]] Result<void> countLines(Comparison &comparison, const Call &call);

/// Returns whether `file` is one of `chosen` or below one. If none is chosen, all are.
[[nodiscard]] bool isAmong(const std::string &file, const std::set<std::string> &chosen);

/// Drops the changes to other paths.
void narrowTo(Comparison &comparison, const std::set<std::string> &chosen);

/// Returns the chosen paths with the other name of each renamed file. Refuses a path that neither side has.
[[nodiscard]] Result<std::set<std::string>> completeChoice(const Comparison &comparison, std::set<std::string> chosen);

} // namespace sandpiper

#pragma once

#include "core/workspace/history/differences.h"
#include "core/workspace/history/text_diff.h"
#include "core/workspace/risks.h"

#include <map>
#include <memory>

namespace sandpiper {

/// One of the two states of a workspace that are compared.
struct Side
{
    std::string title; ///< "first seen", "HEAD (1a2b3c4)", "now".
    std::optional<Timestamp> at;
    std::shared_ptr<const Snapshot> snapshot;
    std::function<Result<std::string>(const ObjectId &id)> load;
    std::optional<ObjectId> commit; ///< If it is one.
    int checkpoint = 0;             ///< Its number, if it is one.
    std::string caveat;             ///< What a reader should know of it, as sentences.
    std::string folder;             ///< For a commit, where its repository is in the workspace.
    bool mayHoldWork = false;       ///< It stands in for the start of the work, but is from later.

    /// Returns a file's bytes, a link's target, a ref's value or a listed folder's list. For anything else it returns
    /// an empty string.
    [[nodiscard]] Result<std::string> contentsOf(const TreeItem *item) const;

    /// Returns whether this is the empty workspace that stands in for a baseline.
    [[nodiscard]] bool isNothing() const { return !load; }

    /// Returns the text of each file with this name, by its path, as git's files of rules are needed.
    [[nodiscard]] Result<std::map<std::string, std::string>> filesNamed(std::string_view name) const;

    /// Returns this state with other contents for some of its files.
    [[nodiscard]] Side with(const std::map<std::string, std::string> &contents) const;
};

/// Returns the text of each .gitignore of a state, and of its .git/info/exclude.
[[nodiscard]] Result<std::map<std::string, std::string>> ignoreFilesOf(const Side &side);

enum class ChangeStatus { Added, Modified, Deleted, Renamed };

[[nodiscard]] std::string_view nameOf(ChangeStatus status);

struct Change : Difference
{
    bool modeChanged = false;
    int similarity = 100;    ///< For a rename, in percent.
    std::vector<Risk> risks; ///< The most urgent first.
    bool isEarlier = false;  ///< It was added before the earlier side, which came too late to show that.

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
    std::vector<Change> earlier;      ///< See addEarlierFiles(). Like `changes`, but otherwise newest first.
    bool isThorough = true;           ///< If not, a file whose size and times were forged could have been missed.
};

/// Compares two states. A folder is listed only if nothing in it is, as when it is empty or its mode has changed.
[[nodiscard]] Result<Comparison> compareSides(Side before, Side after, const RiskRules &rules, const Call &call);

/// Adds the files that the earlier side already has, but that may be work: all, or those written since `createdAt`.
void addEarlierFiles(Comparison &comparison, std::optional<Timestamp> createdAt, const RiskRules &rules);

/// Sorts changes by their most urgent risk, and then by when their files were last written.
void sortNewestFirst(std::vector<Change> &changes);

/// Returns whether a file may have been written at this time or later.
[[nodiscard]] bool wasWrittenSince(const TreeItem &item, Timestamp time);

/// Returns whether `file` is one of `chosen` or below one. If none is chosen, all are.
[[nodiscard]] bool isAmong(const std::string &file, const std::set<std::string> &chosen);

/// Drops the changes to other paths.
void narrowTo(Comparison &comparison, const std::set<std::string> &chosen);

/// Returns the chosen paths with the other name of each renamed file. Refuses a path that neither side has.
[[nodiscard]] Result<std::set<std::string>> completeChoice(const Comparison &comparison, std::set<std::string> chosen);

} // namespace sandpiper

#include "core/workspace/history/version.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>

namespace sandpiper {

Result<Version> Version::parse(std::string_view text)
{
    static const std::map<std::string, Kind> kinds = {{"latest", Latest}, {"first", First},     {"reviewed", Reviewed},
                                                      {"image", Image},   {"nothing", Nothing}, {"start", Start},
                                                      {"now", Present}};
    constexpr std::string_view commitPrefix = "commit:";
    constexpr size_t shortIdLength = 7;
    const std::string typed(trimmed(text));
    const std::string word = lowercase(typed);
    const bool isId = word.size() >= shortIdLength && word.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (const auto named = kinds.find(word); named != kinds.end())
        return Version{named->second};
    if (const auto number = parseInteger<int>(word); number > 0 && !isId)
        return Version{Numbered, *number};
    if (const std::optional<Timestamp> at = parseTimestamp(typed))
        return Version{Moment, 0, *at};
    if (const Result<Milliseconds> age = parseDuration(word);
        age && !isId && std::isalpha(static_cast<unsigned char>(word.back())))
        return Version{Moment, 0, now() - *age};

    static const RE2 revision(R"([^\x00-\x20~^:?*\[\\-][^\x00-\x20~^:?*\[\\]*([~^]\d*)*)", RE2::Latin1);
    const std::string name = word.starts_with(commitPrefix) ? typed.substr(commitPrefix.size()) : typed;
    if (word != "0" && RE2::FullMatch(name, revision))
        return ofCommit(name);
    return fail(ErrorKind::Invalid, "“" + printable(text) + "” is not a state of a workspace.", {},
                "Give a checkpoint's number, an age such as 5m, a commit or a branch, start, latest or now.");
}

Result<Checkpoint> chooseCheckpoint(const std::vector<Checkpoint> &all, const Version &version)
{
    if (version.kind == Version::Numbered) {
        const auto found = std::ranges::find(all, version.number, &Checkpoint::number);
        return found == all.end() ? noSuchCheckpoint(version.number) : Result<Checkpoint>(*found);
    }
    const auto isChosen = [&version](const Checkpoint &checkpoint) {
        using enum CheckpointTrigger;
        if (version.kind == Version::Latest)
            return checkpoint.trigger == ByHand || checkpoint.trigger == Creation || checkpoint.trigger == FirstSeen;
        if (version.kind == Version::Reviewed)
            return checkpoint.trigger == Review;
        return version.kind == Version::Moment && checkpoint.at <= version.at;
    };
    const auto newestFirst = all | std::views::reverse;
    if (const auto found = std::ranges::find_if(newestFirst, isChosen); found != newestFirst.end())
        return *found;
    if (version.kind == Version::Reviewed)
        return fail(ErrorKind::NotFound, "No review of this session has been finished yet.");
    if (all.empty())
        return fail(ErrorKind::NotFound, "This session has no checkpoint.", {},
                    "Take one, or name another state, such as “start” or a commit.");
    return all.front();
}

} // namespace sandpiper

#include "core/review/change_summary.h"

#include "core/git/git_attributes.h"
#include "core/review/suspect_text.h"

namespace sandpiper {

ChangeSummary summarise(const Comparison &comparison, const Change &change)
{
    const Result<std::string> before = comparison.before.contentsOf(change.before);
    const Result<std::string> after = comparison.after.contentsOf(change.after);
    ChangeSummary summary;
    if (!before || !after || looksBinary(*before) || looksBinary(*after))
        return summary;
    const Result<std::vector<Hunk>> hunks = hunksBetween(*before, *after);
    if (!hunks)
        return summary;
    summary.lines = countLines(*hunks);
    summary.packages = packageChangesIn(change.file(), *before, *after);

    constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
    const std::vector<std::string_view> older = splitLines(*before);
    const std::vector<std::string_view> newer =
        splitLines(after->starts_with(byteOrderMark) ? std::string_view(*after).substr(3) : *after);
    std::set<std::string_view> listed;
    for (const Hunk &hunk : *hunks) {
        for (const DiffLine &line : hunk.lines) {
            if (line.kind == DiffLine::Same || line.after >= std::ssize(newer))
                continue;
            const std::string_view text = line.kind == DiffLine::Added ? newer[line.after] : older[line.before];
            if (change.item().role == TreeItem::Listing) {
                listed.insert(text.substr(0, std::min(text.find("  "), text.find(" -> "))));
            } else if (line.kind == DiffLine::Added) {
                summary.addsInvisible = summary.addsInvisible || !invisibleCharactersIn(text).empty();
                // A lock file is full of digests, which look like tokens.
                summary.addsSecret = summary.addsSecret || (!summary.packages && holdsSecret(text));
            }
        }
    }
    summary.listedFiles = listed.size();
    return summary;
}

} // namespace sandpiper

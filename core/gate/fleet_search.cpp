#include "core/gate/fleet_search.h"

#include "core/base/path.h"
#include "core/gate/host_handle.h"

namespace sandpiper {
namespace {

/// Unlike one that is named alone, these would each take minutes and are hardly what was meant.
Result<void> checkHasWorkspace(const SessionInfo &info)
{
    if (info.workDir == "/" || (!info.isolated && info.abilities.has(Ability::Terminal)))
        return fail(ErrorKind::Unsupported, "It has no work directory of its own.", {}, "Search it alone.");
    return {};
}

} // namespace

Result<FleetSearchReport> searchSessions(const std::vector<std::shared_ptr<SessionHandle>> &sessions, FileQuery query,
                                         const FleetMatchSink &found, const Call &call)
{
    FleetSearchReport all;
    size_t done = 0;
    for (const std::shared_ptr<SessionHandle> &session : sessions) {
        const SessionInfo &info = session->info();
        call.report(done++);
        Result<void> delivered;
        const auto take = [&](const FileMatch &match) { return delivered = found(info, match); };
        const Result<FileSearchReport> report = checkHasWorkspace(info).and_then(
            [&] { return searchFiles(*session, info.workDir, query, take, call.quietly()); });
        SP_TRY(delivered);
        SP_TRY(call.check());
        // A pattern that makes no sense would fail in every session alike.
        if (failedWith(report, ErrorKind::Invalid))
            return Failure(report.error());
        if (!report) {
            all.notSearched.push_back({info.address(), report.error().text()});
            continue;
        }

        ++all.searched;
        all.matches += report->matches;
        query.maxMatches -= report->matches;
        for (Omission omission : report->notSearched) {
            omission.file = path::below(info.address(), omission.file);
            all.notSearched.push_back(std::move(omission));
        }
        if (const std::string note = report->encodingNote(query.encoding); !note.empty())
            all.notSearched.push_back({info.address(), note, Omission::Remark});
        all.isTruncated = report->isTruncated;
        if (all.isTruncated)
            break;
    }
    return all;
}

} // namespace sandpiper

#include "core/workspace/history/origin.h"

#include "core/base/formats/document.h"

namespace sandpiper {
namespace {

constexpr int originVersion = 1;
constexpr std::string_view originFile = "origin.json";

Origin originIn(JsonView stored)
{
    return {stored["project"].text(),
            stored["work_dir"].text(),
            parseTimestamp(stored["created_at"].text()),
            parseObjectId(stored["start_commit"].text()),
            parseObjectId(stored["first_head"].text()),
            stored["fork_of"].text()};
}

} // namespace

Result<Origin> Origin::load(const Checkpoints &checkpoints)
{
    const Json stored = SP_TRY(readDocumentIfAny(checkpoints.file(originFile), originVersion));
    return originIn(stored);
}

Result<void> Origin::edit(const Checkpoints &checkpoints, const std::function<void(Origin &)> &change, const Call &call)
{
    const auto update = [&change](Json &stored) -> Result<void> {
        Origin origin = originIn(stored);
        change(origin);
        stored.update({{"project", origin.project},
                       {"work_dir", origin.workDir},
                       {"created_at", origin.createdAt ? formatUtc(*origin.createdAt) : ""},
                       {"start_commit", origin.startCommit ? hexOf(*origin.startCommit) : ""},
                       {"first_head", origin.firstHead ? hexOf(*origin.firstHead) : ""},
                       {"fork_of", origin.forkOf}});
        return {};
    };
    return editDocument(checkpoints.file(originFile), originVersion, update, call);
}

} // namespace sandpiper

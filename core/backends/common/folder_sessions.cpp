#include "core/backends/common/folder_sessions.h"

#include "core/base/path.h"
#include "core/base/text.h"

namespace sandpiper {

SessionInfo describeFolder(const std::string &hostName, const std::string &root, const std::string &name)
{
    SessionTraits traits;
    traits.blindSpot = "This is an ordinary folder, so Sandpiper cannot see what other programs do in it.";
    traits.explainMissing(
        Abilities::all(),
        "It is an ordinary folder, not isolated, so Sandpiper runs nothing in it and never deletes it.");
    return {
        .host = hostName,
        .id = name,
        .name = name,
        .state = SessionState::Folder,
        .tool = "folder",
        .workDir = path::join(root, name),
        .isolated = false,
        .abilities = {Ability::StoredFiles},
        .traits = std::move(traits),
        .suppliedFolder = path::join(root, name),
        .hasSuppliedFiles = true,
    };
}

Result<std::vector<SessionInfo>> workspacesIn(Files &files, const std::string &root, const std::string &hostName,
                                              const Call &call)
{
    const Listing listing = SP_TRY(files.list(root, call));
    if (listing.truncated)
        return fail(ErrorKind::TooLarge,
                    printable(root) + " holds more than " + counted(Listing::maxEntries, "item") + ".");

    std::vector<SessionInfo> sessions;
    for (const FileEntry &entry : listing.entries) {
        if (entry.type == FileType::Folder && !entry.name.starts_with('.'))
            sessions.push_back(describeFolder(hostName, root, entry.name));
    }
    return sessions;
}

SessionDetails folderDetails(const std::string &folder)
{
    return {.facts = {{"Folder", folder}, {"Isolation", "None: this is an ordinary folder"}}};
}

} // namespace sandpiper

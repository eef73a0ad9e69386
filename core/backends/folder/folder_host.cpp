#include "core/backends/folder/folder_host.h"

#include "core/backends/folder/document_session.h"
#include "core/backends/folder/rooted_files.h"
#include "core/backends/folder/state_document.h"
#include "core/base/disk.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/transport/http.h"

#include <filesystem>

namespace sandpiper {
namespace {

SessionInfo describeFolder(const std::string &hostName, const std::string &root, const std::string &name)
{
    SessionTraits traits;
    traits.blindSpot = "This is an ordinary folder: what other programs do in it is not seen.";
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

class FolderSession final : public Session
{
public:
    explicit FolderSession(const std::string &folder)
        : m_folder(folder)
        , m_files(folder, folder)
    {}

    Result<SessionDetails> details(const Call &) override { return folderDetails(m_folder); }
    Files *storedFiles() override { return &m_files; }

private:
    std::string m_folder;
    RootedFiles m_files;
};

class FolderHost final : public Host
{
public:
    FolderHost(std::string name, std::string root)
        : m_name(std::move(name))
        , m_root(std::move(root))
    {}

    Result<std::string> probe(const Call &call) override
    {
        const size_t count = SP_TRY(list(call)).size();
        if (isDocument())
            return "A StateBackend document";
        return "A folder with " + counted(count, "workspace") + ", not isolated";
    }

    Result<std::vector<SessionInfo>> list(const Call &call) override
    {
        const std::string root = SP_TRY(realPath(m_root));
        if (isDocument()) {
            SP_TRY(m_document->stat("/", call));
            return std::vector{describeDocument(m_name, m_root)};
        }
        RootedFiles files(root, root);
        return workspacesIn(files, root, m_name, call);
    }

    bool isThisComputer() const override { return true; }

    std::unique_ptr<Session> open(const SessionInfo &info) override
    {
        if (info.runtime == documentRuntime)
            return openDocument(m_root, m_document);
        return std::make_unique<FolderSession>(info.workDir);
    }

private:
    bool isDocument() const
    {
        std::error_code unknown;
        return std::filesystem::is_regular_file(m_root, unknown);
    }

    std::string m_name;
    std::string m_root;
    std::shared_ptr<StateDocument> m_document = std::make_shared<StateDocument>(m_root);
};

} // namespace

Result<std::vector<SessionInfo>> workspacesIn(Files &files, const std::string &root, const std::string &hostName,
                                              const Call &call)
{
    const Listing listing = SP_TRY(files.list(root, call));
    if (listing.truncated)
        return fail(ErrorKind::TooLarge,
                    printable(root) + " holds more than " + counted(Listing::mostEntries, "item") + ".");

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

HostKind folderHostKind()
{
    return {.title = "Folder of workspaces",
            .description = "Each subfolder is a workspace whose files you can browse. It is not isolated. A "
                           "StateBackend JSON file is one workspace.",
            .schemes = {"file"},
            .exampleUrl = "file:///srv/workspaces or file:///srv/state.json"};
}

Result<std::unique_ptr<Host>> makeFolderHost(const HostConfig &config, const HostContext &context)
{
    const std::string root = context.environment.expandHome(urlUnescaped(config.location()));
    if (!root.starts_with('/'))
        return fail(ErrorKind::Invalid, "A folder's address needs its full path.", {},
                    "Write it like file:///srv/workspaces, with three slashes.");
    return std::make_unique<FolderHost>(config.name, root);
}

} // namespace sandpiper

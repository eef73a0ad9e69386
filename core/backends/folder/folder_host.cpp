#include "core/backends/folder/folder_host.h"

#include "core/backends/common/folder_sessions.h"
#include "core/backends/folder/document_session.h"
#include "core/backends/folder/state_document.h"
#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/files/rooted_files.h"
#include "core/transport/http/http.h"

#include <filesystem>

namespace sandpiper::folder {
namespace {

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

    Result<HostIdentity> identity(const Call &) override
    {
        HostIdentity found;
        found.addLocalMark(SP_TRY(realPath(m_root)));
        return found;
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

} // namespace sandpiper::folder

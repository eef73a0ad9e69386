#pragma once

#include "core/backends/common/host_context.h"
#include "core/backends/common/process_tree.h"
#include "core/backends/local/local_commands.h"
#include "core/backends/local/local_examination.h"
#include "core/backends/shell/shell_background.h"
#include "core/backends/shell/shell_files.h"
#include "core/backends/shell/shell_ports.h"
#include "core/files/rooted_files.h"
#include "core/git/private_git.h"
#include "core/model/sessions/session.h"

namespace sandpiper::local {

/// One built-in sandbox. Its workspace is read from outside, running or not; its other files need a shell inside.
class LocalSession final : public Session, Lifecycle, Meter, Files
{
public:
    /// `id` guards against a later sandbox that has taken the same name.
    LocalSession(SandboxFolder folder, std::string id, HostContext context);

    Result<SessionDetails> details(const Call &call) override;
    Result<NetworkRules> networkRules(const Call &call) override;
    Result<void> changeNetwork(const NetworkChange &change, const Call &call) override;
    Result<void> brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call) override;
    Result<std::string> setNetworkCut(bool isCut, const Call &call) override;
    Examination *examination() override { return &m_examination; }
    Lifecycle *lifecycle() override { return this; }
    Commands *commands() override { return &m_commands; }
    Background *background() override { return &m_background; }
    Terminals *terminals() override { return &m_commands; }
    Files *liveFiles() override { return this; }
    Files *storedFiles() override { return this; }
    Meter *meter() override { return this; }
    Ports *ports() override { return &m_ports; }

private:
    Result<void> change(Ability action, const Call &call) override;
    Result<Usage> usage(const Call &call) override;
    Result<std::vector<Process>> processes(const Call &call) override;
    Result<void> signal(const Process &process, const std::string &name, const Call &call) override;
    Result<std::uint64_t> diskUsed(const Call &call) override;
    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;

    [[nodiscard]] Result<SandboxRecord> record() const;
    [[nodiscard]] PrivateGit privateGit() const;
    [[nodiscard]] Result<ProcessTree> processTree() const;
    [[nodiscard]] Result<void> start(SandboxRecord record, const Call &call);
    [[nodiscard]] Result<void> stop(SandboxRecord record, bool gently, const Call &call);

    template <typename Work>
    std::invoke_result_t<Work, Files &> withFilesAt(const std::string &file, Work work);

    SandboxFolder m_folder;
    std::string m_id;
    HostContext m_context;
    LocalCommands m_commands;
    ShellFiles m_shellFiles;
    ShellBackground m_background;
    ShellPorts m_ports{m_commands, {}};
    LocalExamination m_examination;
};

} // namespace sandpiper::local

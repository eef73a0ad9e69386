#pragma once

#include "core/gate/host_handle.h"

namespace sandpiper {

class SessionBackground;
class SessionTerminals;

/// A session behind the gate; see HostHandle. As Files it is the live view where there is one, else the stored one;
/// but live files that would reset an idle timer are read only through FileView::Live. Safe to use from several
/// threads.
class SessionHandle final : public Files, public Commands, public std::enable_shared_from_this<SessionHandle>
{
public:
    SessionHandle(std::shared_ptr<HostHandle> host, SessionInfo info, std::unique_ptr<Session> session, FileView view,
                  Actor actor);

    [[nodiscard]] const SessionInfo &info() const { return m_info; }
    [[nodiscard]] const HostHandle &host() const { return *m_host; }
    /// Returns the container of a joined session as its engine has it, or null if there is none.
    [[nodiscard]] std::shared_ptr<SessionHandle> container() const;
    [[nodiscard]] Actor actor() const { return m_actor; }

    /// Returns whether the handle is one from HostHandle::openRecord().
    [[nodiscard]] bool isRecord() const { return m_info.traits->isRecord; }

    /// Succeeds if the session can use this ability now and the host's read-only mark allows it, and otherwise fails
    /// with the reason. Does no I/O.
    [[nodiscard]] Result<void> allows(Ability ability) const;
    [[nodiscard]] Result<void> allowsWritingFiles() const;

    /// Checks that files can be renamed, removed and saved atomically. Fails as Conflict where starting the session
    /// would allow it.
    [[nodiscard]] Result<void> allowsEditingFiles() const;

    /// Returns which files this handle reads: LiveFiles or StoredFiles.
    [[nodiscard]] Result<Ability> fileSource() const;

    [[nodiscard]] Result<SessionDetails> details(const Call &call);
    [[nodiscard]] Result<std::optional<std::vector<ImageChange>>> changesToImage(const Call &call);
    /// Works like Session::readImage(), unless the host is read-only.
    [[nodiscard]] Result<void> readImage(const std::function<Result<void>(Files &)> &read, const Call &call);
    [[nodiscard]] Result<Usage> usage(const Call &call);
    [[nodiscard]] Result<Usage> usageAtStart(const Call &call);
    [[nodiscard]] Result<std::uint64_t> diskUsed(const Call &call);
    [[nodiscard]] Result<std::vector<Process>> processes(const Call &call);
    /// Lists the processes as a tree, with the ids that the session's own shell knows.
    [[nodiscard]] Result<ProcessList> processTree(const Call &call);
    /// Asks one of those processes to end, kills it if it does not, and fails unless it is then seen to be gone.
    [[nodiscard]] Result<void> endProcess(const Process &process, const Call &call);
    [[nodiscard]] Result<void> readLogs(const LogRequest &request, const Call &call);

    [[nodiscard]] Result<void> change(Ability action, const Call &call);
    [[nodiscard]] Result<void> changeLimits(const ResourceLimits &wanted, const Call &call);
    [[nodiscard]] Result<NetworkRules> networkRules(const Call &call);
    [[nodiscard]] Result<void> changeNetwork(const NetworkChange &change, const Call &call);
    /// Cuts or restores the network, and returns what was measured afterwards.
    [[nodiscard]] Result<std::string> setNetworkCut(bool isCut, const Call &call);
    /// Starts a helper that reads a stopped sandbox's volume. The session has stored files once it is looked up again.
    [[nodiscard]] Result<void> mountVolume(const Call &call);
    [[nodiscard]] Result<void> brokerKeys(const std::vector<BrokeredKey> &keys, const Call &call);
    Result<CommandOutcome> run(const Command &command, const Call &call) override;

    /// Opens a terminal that ends when it is closed. terminals() has those that go on.
    [[nodiscard]] Result<std::unique_ptr<TerminalChannel>> openTerminal(TerminalSize size, const Call &call,
                                                                        const ShellChoice &shell = {},
                                                                        const TerminalProgram &program = {});

    /// Returns the ports that the session's own programs listen at.
    [[nodiscard]] Result<std::set<int>> listeningPorts(const Call &call);

    /// Carries one connection of a PortForward.
    [[nodiscard]] Result<void> relayPort(int port, const ByteSource &input, const ByteSink &output, const Call &call);

    Result<Listing> list(const std::string &folder, const Call &call) override;
    Result<Listing> listGradually(const std::string &folder, const EntrySink &found, const Call &call) override;
    Result<FileEntry> stat(const std::string &file, const Call &call) override;
    Result<void> read(const std::string &file, std::uint64_t limit, const ByteSink &sink, const Call &call) override;
    Result<void> readFrom(const std::string &file, std::uint64_t offset, std::uint64_t limit, const ByteSink &sink,
                          const Call &call) override;
    Result<void> write(const std::string &file, const Content &content, const Call &call) override;
    Result<void> edit(const FileEdit &change, const Call &call) override;
    Result<std::vector<std::string>> followLinks(std::vector<std::string> files, const Call &call) override;
    Result<void> walk(const std::string &root, const TreeVisitor &visitor, const Call &call) override;
    Result<BatchFailures> apply(const std::string &root, FileBatch batch, const Call &call) override;
    [[nodiscard]] FileTraits traits() const override;

    /// Returns the session's Examination, which lives as long as this handle. Create a probe sandbox with
    /// makeProbeSandbox(), which obeys the read-only mark.
    [[nodiscard]] Result<Examination *> examination() const;
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> makeProbeSandbox(const std::string &allowed, const Call &call);

    /// Gets a file's metadata from the host, and not from a program in the session, even while the session runs.
    [[nodiscard]] Result<FileEntry> statStored(const std::string &file, const Call &call);

    /// Runs work that may change many files, with one entry in the journal for all of it.
    [[nodiscard]] Result<void> changeFiles(std::string summary, const std::function<Result<void>(Files &)> &work);

    /// Runs an action that the caller has checked with allows(), and records the outcome.
    [[nodiscard]] Result<void> recorded(std::string summary, const std::function<Result<void>()> &action);

    /// Returns the session's background commands, which are also behind the gate. Does no I/O.
    [[nodiscard]] SessionBackground background();

    /// Returns the session's kept terminals, which are also behind the gate. Does no I/O.
    [[nodiscard]] SessionTerminals terminals();

private:
    [[nodiscard]] Result<Files *> files() const;
    void trace(std::string_view operation, std::string_view target) const;

    std::shared_ptr<HostHandle> m_host;
    SessionInfo m_info;
    std::unique_ptr<Session> m_session;
    FileView m_view;
    Actor m_actor;
};

} // namespace sandpiper

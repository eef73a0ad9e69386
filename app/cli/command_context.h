#pragma once

#include "core/gate/fleet.h"

namespace CLI {
class App;
}

namespace sandpiper::cli {

constexpr int succeeded = 0;
constexpr int failed = 1;
constexpr int wrongUsage = 2;
/// A policy is not as wanted. It is not `failed`, so that a script can tell a difference from an outage.
constexpr int policyDiffers = 3;

/// This is for commands that otherwise exit as the program in the sandbox did.
constexpr int couldNotRun = 125;

/// Holds everything that a subcommand needs to run.
struct CommandContext
{
    Fleet &fleet;
    Call call;                             ///< Cancelled by Ctrl+C.
    std::vector<std::string> commandToRun; ///< What follows "--" in exec and run.

    /// Returns the session at HOST/SESSION.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> session(const std::string &address,
                                                                 FileView view = FileView::Passive) const;
    /// Works like session(). If a service's session lacks the ability, it is joined with its container, which may have
    /// it.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionFor(Ability ability, const std::string &address) const;

    /// Returns the session if its files can be read. With `live`, it does so even if reading resets an idle timer.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionToRead(const std::string &address, bool live) const;

    /// Returns the session or, if it is gone, the record of the latest session with that name.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionOrRecord(const std::string &address) const;

    /// Works like sessionToRead(), but gives the record of a session that is gone.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> sessionToReview(const std::string &address, bool live) const;

    /// Returns `spec` with the named profile, or with the default one if the host takes profiles. A project profile
    /// works in the current folder unless another is given.
    [[nodiscard]] Result<SandboxSpec> withProfile(SandboxSpec spec, const HostHandle &host,
                                                  const std::string &name) const;

    /// For an engine, turns a runtime that `spec` names into its image, pulling and building if need be.
    [[nodiscard]] Result<SandboxSpec> withImage(SandboxSpec spec, const std::shared_ptr<HostHandle> &host) const;

    /// Fetches the team's record, if the user follows one and no other process does. If that fails, it says how old the
    /// copy is.
    void fetchTeamRecord() const;

    /// Returns the named host, or every host if the name is empty.
    [[nodiscard]] Result<std::vector<std::shared_ptr<HostHandle>>> hosts(const std::string &name) const;
};

/// Runs a subcommand and returns the exit status. An error is printed, and becomes `failureStatus`.
using Action = std::function<Result<int>(const CommandContext &)>;

/// The subcommand that was chosen.
struct Invocation
{
    Action action;
    int failureStatus = failed;
};

/// Adds subcommands to the parser. Each keeps its arguments in a struct that its action shares.
class Subcommands
{
public:
    Subcommands(CLI::App &parent, Invocation &chosen);

    template <typename Arguments>
    struct Added
    {
        CLI::App &parser;
        Arguments &arguments;
    };

    template <typename Arguments>
    Added<Arguments> add(const std::string &name, const std::string &description,
                         Result<int> (*action)(const CommandContext &, const Arguments &), int failureStatus = failed)
    {
        const auto arguments = std::make_shared<Arguments>();
        const auto bound = [action, arguments](const CommandContext &context) { return action(context, *arguments); };
        return {addParser(name, description, {bound, failureStatus}), *arguments};
    }

    [[nodiscard]] Subcommands group(const std::string &name, const std::string &description);

private:
    CLI::App &addParser(const std::string &name, const std::string &description, Invocation invocation);

    CLI::App &m_parent;
    Invocation &m_chosen;
};

/// Adds the required HOST/SESSION argument.
void addAddress(CLI::App &parser, std::string &address);

void addLiveFlag(CLI::App &parser, bool &live);

/// Adds any number of PATH arguments.
void addPaths(CLI::App &parser, std::vector<std::string> &paths, const std::string &description);

/// Returns typed paths from the session's work directory, and refuses one that is outside it.
[[nodiscard]] Result<std::set<std::string>> pathsInWorkspace(const SessionInfo &session,
                                                             const std::vector<std::string> &typed);

/// Adds an option that names a state of a workspace, as Version::parse() takes it.
void addVersion(CLI::App &parser, const std::string &name, std::string &value, const std::string &description);

/// Adds an option whose value is checked by `parse`, so that a bad one is wrong usage.
void addChecked(CLI::App &parser, const std::string &name, std::string &value, const std::string &description,
                std::function<Result<void>(const std::string &)> parse);

/// Adds --since, whose value parseSince() takes.
void addSince(CLI::App &parser, std::string &since, const std::string &description);
/// Reads an age such as "5m", or a time in RFC 3339.
[[nodiscard]] Result<Timestamp> parseSince(const std::string &text);

/// Starts, stops or removes a session, first asking about what that would cost unless `yes`.
[[nodiscard]] Result<void> changeWithConsent(const CommandContext &context, SessionHandle &session, Ability action,
                                             bool yes);

/// Reads a token from standard input and gives it to `save`: for the keychain or, with the user's consent, for a file.
[[nodiscard]] Result<void> saveTypedToken(const CommandContext &context, bool mayUseFile,
                                          const std::function<Result<void>(const NewToken &)> &save);

/// Says how a sandbox would be weaker than its profile, and asks unless `yes` if making it would close another.
[[nodiscard]] Result<void> getConsentToCreate(const CommandContext &context, HostHandle &host, const SandboxSpec &spec,
                                              bool yes);

/// Prints a new sandbox's address and what its maker should know, and returns the exit status.
[[nodiscard]] Result<int> reportCreation(const NewSession &made);

void addHostCommands(Subcommands &commands);
void addListingCommand(Subcommands &commands);
void addFilterCommands(Subcommands &commands);
void addIncidentCommands(Subcommands &commands);
void addSummaryCommand(Subcommands &commands);
void addAlertCommands(Subcommands &commands);
void addLifecycleCommands(Subcommands &commands);
void addNetworkCommand(Subcommands &commands);
void addExecCommands(Subcommands &commands);
void addTerminalCommands(Subcommands &commands);
void addKeyCommands(Subcommands &commands);
void addPortCommands(Subcommands &commands);
void addEditorCommand(Subcommands &commands);
void addFileCommands(Subcommands &commands);
void addSearchCommand(Subcommands &commands);
void addReviewCommands(Subcommands &commands);
void addTakeCommands(Subcommands &commands);
void addForkCommand(Subcommands &commands);
void addWatchCommand(Subcommands &commands);
void addRecorderCommands(Subcommands &commands);
void addOperatorCommands(Subcommands &recorder);
void addTeamCommands(Subcommands &commands);
void addAlertTargetCommands(Subcommands &alerts);
void addRecordCommands(Subcommands &commands);
void addPolicyCommands(Subcommands &commands);
void addPermissionCommands(Subcommands &policy);
void addDriftCommands(Subcommands &policy);
void addProfileCommands(Subcommands &commands);
void addImageCommands(Subcommands &commands);
void addJobCommands(Subcommands &commands);
void addCleanCommand(Subcommands &commands);
void addAgentCommands(Subcommands &commands);
void addApprovalCommands(Subcommands &commands);
void addAssuranceCommands(Subcommands &commands);

} // namespace sandpiper::cli

#pragma once

#include "core/agent/guard.h"
#include "core/workspace/file_search.h"

namespace sandpiper {

/// Gives an agent access to a session's files, under the rules, for one call. Every tool and every route of the service
/// goes through this, and so obeys the same rules. Paths are taken as the agent typed them.
class GuardedWorkspace
{
public:
    /// With no guard everything is allowed, and nothing is recorded.
    GuardedWorkspace(Files &files, Guard *guard, GuardContext context, Call call);

    [[nodiscard]] const std::string &workDir() const { return m_context.session.workDir; }
    [[nodiscard]] const Call &call() const { return m_call; }
    [[nodiscard]] std::string whole(const std::string &typed) const;

    /// Sets whether a person may be asked. If not, a call that needs approval is refused.
    void setMayAsk(bool mayAsk) { m_mayAsk = mayAsk; }

    /// Sets whether a missing name resolves to an existing name that looks the same, as in withStoredNames().
    void setFindsLookalikes(bool finds) { m_findsLookalikes = finds; }

    /// Checks the operation against both the typed path and the path that its links lead to. Returns the resolved path,
    /// which the caller must then use.
    [[nodiscard]] Result<std::string> admit(ToolOperation operation, const std::string &typed,
                                            std::string_view preview = {});

    /// Admits one of many paths whose links have been followed already, if the rules allow it without asking. A path
    /// for which this returns false is not recorded, so the caller can still put it to admit().
    [[nodiscard]] Result<bool> admitIfAllowed(ToolOperation operation, const std::string &typed,
                                              const std::string &real);

    /// Checks a request for one file's metadata. It never asks anyone, and refuses what a listing would hide.
    [[nodiscard]] Result<void> admitGlance(const std::string &typed);

    /// Checks a removal as a write to the path and to everything below it.
    [[nodiscard]] Result<void> admitRemoval(const std::string &typed);
    [[nodiscard]] Result<void> admitCommand(const std::string &line, std::string_view preview = {});

    /// Returns whether the rules deny an operation on a path that is taken as it is.
    [[nodiscard]] bool hides(ToolOperation operation, const std::string &file) const;

    /// Loads the current rules, for a call that needs no decision of its own.
    [[nodiscard]] Result<void> loadRules();

    /// Returns the contents of the credential files below the work directory that the rules deny reading, or fails if
    /// it cannot find them all. They are only for filtering output, and must never reach the agent.
    [[nodiscard]] Result<std::vector<std::string>> deniedCredentials();

    [[nodiscard]] Result<std::string> read(const std::string &typed, size_t limit);

    /// Writes a file, creating any missing parent folders.
    [[nodiscard]] Result<void> write(const std::string &typed, std::string bytes);

    using Rewrite = std::function<Result<std::string>(const std::string &bytes)>;

    /// Rewrites a file. `preview` is shown to the person who is asked, if anyone is.
    [[nodiscard]] Result<void> edit(const std::string &typed, std::string_view preview, size_t limit,
                                    const Rewrite &rewrite);

    /// Lists a folder, sorted by name with folders first.
    [[nodiscard]] Result<Listing> list(const std::string &typed);

    /// Lists a folder below one that was already admitted, without a new decision. `real` is its resolved path.
    [[nodiscard]] Result<Listing> listBelowAdmitted(const std::string &folder, const std::string &real);

    struct Found
    {
        std::vector<FileMatch> matches; ///< With whole paths, in their order.
        FileSearchReport report;
    };

    /// Searches like glob if the query has no text, and otherwise like grep. Only regular files match. After
    /// `maxDuration`, it returns the matches so far, marked as truncated.
    [[nodiscard]] Result<Found> search(const std::string &typed, FileQuery query, bool skipsHidden,
                                       std::optional<Milliseconds> maxDuration = {});

private:
    [[nodiscard]] Result<Guard::Request> considerPath(ToolOperation operation, const std::string &typed,
                                                      const std::string &real);
    [[nodiscard]] Result<Guard::Request> considerCommand(const std::string &line);
    [[nodiscard]] Result<void> admitReadingByGrep(const std::string &typed, const std::string &real);
    [[nodiscard]] Decision decide(ToolOperation operation, const std::string &typed) const;
    [[nodiscard]] Result<std::string> stored(const std::string &typed);
    [[nodiscard]] Result<std::string> followed(const std::string &typed);

    Files &m_files;
    Guard *m_guard;
    GuardContext m_context;
    Call m_call;
    bool m_mayAsk = true;
    bool m_findsLookalikes = false;
    bool m_wasApproved = false;               ///< A person approved the last path.
    std::shared_ptr<const RuleJudge> m_judge; ///< As of the last decision.
    std::vector<Grant> m_grants;              ///< As of the last decision.
};

/// Creates a folder and any missing parents.
[[nodiscard]] Result<void> makeFolders(Files &files, const std::string &folder, const Call &call);

} // namespace sandpiper

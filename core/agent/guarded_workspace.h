#pragma once

#include "core/agent/guard.h"
#include "core/workspace/file_search.h"

namespace sandpiper {

/// A session's files as an agent may have them, for the length of one call. Every tool and every route of the service
/// goes through this, and so heeds the same rules. Paths are taken as the agent typed them.
class GuardedWorkspace
{
public:
    /// With no guard everything is allowed, and nothing is put on record.
    GuardedWorkspace(Files &files, Guard *guard, GuardContext context, Call call);

    [[nodiscard]] const std::string &workDir() const { return m_context.session.workDir; }
    [[nodiscard]] const Call &call() const { return m_call; }
    [[nodiscard]] std::string whole(const std::string &typed) const;

    /// If not, what the rules would ask about is refused.
    void setMayAsk(bool mayAsk) { m_mayAsk = mayAsk; }

    /// If so, a name that is not there means the one that reads the same, as withStoredNames() finds it.
    void setFindsLookalikes(bool finds) { m_findsLookalikes = finds; }

    /// Decides by the path and by where its links lead. Gives the latter, which is what must then be used.
    [[nodiscard]] Result<std::string> admit(ToolOperation operation, const std::string &typed,
                                            std::string_view preview = {});

    /// For a look at one name's facts, which nobody is asked about: refuses what a listing would hide.
    [[nodiscard]] Result<void> admitGlance(const std::string &typed);

    /// As a write to it and to all that is in it.
    [[nodiscard]] Result<void> admitRemoval(const std::string &typed);
    [[nodiscard]] Result<void> admitCommand(const std::string &line, std::string_view preview = {});

    /// Whether the rules deny an operation on a path that is taken as it is.
    [[nodiscard]] bool hides(ToolOperation operation, const std::string &file) const;

    /// Takes the rules as they are now, for a call that needs no decision of its own.
    [[nodiscard]] Result<void> loadRules();

    /// The contents of the credential files at the top of the work directory that the rules deny reading. They are for
    /// keeping out of output, and never for the agent.
    [[nodiscard]] std::vector<std::string> deniedCredentials();

    [[nodiscard]] Result<std::string> read(const std::string &typed, size_t limit);

    /// Makes the folders on the way.
    [[nodiscard]] Result<void> write(const std::string &typed, std::string bytes);

    using Rewrite = std::function<Result<std::string>(const std::string &bytes)>;

    /// `preview` is for whoever may be asked.
    [[nodiscard]] Result<void> edit(const std::string &typed, std::string_view preview, size_t limit,
                                    const Rewrite &rewrite);

    /// Folders first, then by name.
    [[nodiscard]] Result<Listing> list(const std::string &typed);

    /// The same for a folder below one that has been let through, with no new decision. `real` is where it leads.
    [[nodiscard]] Result<Listing> listBelowAdmitted(const std::string &folder, const std::string &real);

    struct Found
    {
        std::vector<FileMatch> matches; ///< With whole paths, in their order.
        FileSearchReport report;
    };

    /// A glob if the query has no text, and otherwise a grep. Only regular files match. After `maxDuration`, what has
    /// been found is given as cut.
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
    bool m_wasApproved = false;               ///< A person let the last path through.
    std::shared_ptr<const RuleJudge> m_judge; ///< As of the last decision.
    std::vector<Grant> m_grants;              ///< The same.
};

/// Makes a folder and those on the way to it, unless they are there.
[[nodiscard]] Result<void> makeFolders(Files &files, const std::string &folder, const Call &call);

} // namespace sandpiper

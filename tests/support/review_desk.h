#pragma once

#include "core/review/session_export.h"
#include "core/review/take.h"
#include "tests/support/desk.h"

namespace sandpiper::test {

/// Runs a shell script in a folder on this computer and gives its output. Git reads no user's settings there.
[[nodiscard]] Result<std::string> shellIn(const std::string &folder, const std::string &script);

/// A line for each change, such as "modified src/a.py" or "added .envrc [shell-setup]".
[[nodiscard]] std::string summaryOf(const Comparison &comparison);

/// A workspace on a folder host, which a test changes directly, as an agent would.
class ReviewDesk
{
public:
    ReviewDesk();

    [[nodiscard]] Result<std::string> run(const std::string &script) const { return shellIn(root, script); }
    [[nodiscard]] Result<Checkpoint> checkpoint() const;
    [[nodiscard]] Result<Comparison> compare(const Version &from = {}, Depth depth = Depth::Quick) const;
    [[nodiscard]] Result<std::string> changes(const Version &from = {}, Depth depth = Depth::Quick) const;

    [[nodiscard]] Result<Review> review() const { return Review::open(session, Depth::Thorough, {}); }

    /// Makes the user's repository by a script, commits all of it, and clones it into the workspace.
    [[nodiscard]] Result<void> cloneProject(const std::string &script) const;
    [[nodiscard]] Result<std::string> inProject(const std::string &script) const
    {
        return shellIn(desk.scratch("project"), script);
    }

    /// Takes into the user's repository, as the branch "work" unless another is named.
    [[nodiscard]] Result<TakeReport> take(TakeRequest request = {}) const;

    /// To a file of that name in the desk's scratch folder.
    [[nodiscard]] Result<std::vector<Omission>> exportTo(const std::string &name, ExportKind kind);

    Desk desk;
    std::shared_ptr<SessionHandle> session;
    std::string root;
};

} // namespace sandpiper::test

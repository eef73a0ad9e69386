#pragma once

#include <string>
#include <vector>

namespace sandpiper {

/// What was found about one property of containment.
struct Finding
{
    /// Worst first. What could not be measured is never a pass.
    enum Outcome { Fail, NotChecked, Pass, NotApplicable };

    std::string property; ///< "not-root".
    Outcome outcome = NotChecked;
    std::string evidence; ///< Sentences, which may quote the sandbox.
    std::string remedy;   ///< For a failure, if something can be done about it.
};

/// As in JSON: "not_checked".
[[nodiscard]] std::string_view nameOf(Finding::Outcome outcome);

/// Pass if there is nothing worse.
[[nodiscard]] Finding::Outcome worstOf(const std::vector<Finding> &findings);

/// Whether every property passes or does not apply.
[[nodiscard]] bool isContained(const std::vector<Finding> &findings);

/// "2 failed, 1 not checked, 16 passed".
[[nodiscard]] std::string tallyOf(const std::vector<Finding> &findings);

/// One array of objects with `property`, `outcome`, `evidence` and `remedy`.
[[nodiscard]] std::string findingsAsJson(const std::vector<Finding> &findings);

} // namespace sandpiper

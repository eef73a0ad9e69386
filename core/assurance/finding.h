#pragma once

#include <string>
#include <vector>

namespace sandpiper {

/// The result of checking one property of containment.
struct Finding
{
    /// The outcomes are ordered worst first. A property that could not be measured never passes.
    enum Outcome { Fail, NotChecked, Pass, NotApplicable };

    std::string property; ///< "not-root".
    Outcome outcome = NotChecked;
    std::string evidence; ///< Sentences, which may quote the sandbox.
    std::string remedy;   ///< For a failure, if something can be done about it.
};

/// Returns the outcome's name in JSON, such as "not_checked".
[[nodiscard]] std::string_view nameOf(Finding::Outcome outcome);

/// Returns the worst outcome, or Pass if none is worse than that.
[[nodiscard]] Finding::Outcome worstOf(const std::vector<Finding> &findings);

/// Returns whether every property passes or does not apply.
[[nodiscard]] bool isContained(const std::vector<Finding> &findings);

/// Returns a summary such as "2 failed, 1 not checked, 16 passed".
[[nodiscard]] std::string tallyOf(const std::vector<Finding> &findings);

/// Returns one array of objects with `property`, `outcome`, `evidence` and `remedy`.
[[nodiscard]] std::string findingsAsJson(const std::vector<Finding> &findings);

} // namespace sandpiper

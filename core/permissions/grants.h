#pragma once

#include "core/model/approval.h"
#include "core/permissions/rule_judge.h"

/// Applies a session's grants to calls that its rules would ask about. A grant never lifts a denial.
namespace sandpiper {

/// Returns the pattern of the rule that made a decision, or an empty string if a default made it.
[[nodiscard]] std::string patternBehind(const Decision &decision, const RuleJudge &judge, ToolOperation operation);

/// Whether "all edits in this workspace" covers a file. A git folder is left out, since what is there gets run.
[[nodiscard]] bool isEditInWorkspace(ToolOperation operation, const std::string &file, const std::string &workDir);

/// Returns `decision` with the grants applied. `decision` is the rules' own for `target`, a whole path or a command
/// line.
[[nodiscard]] Decision withGrants(Decision decision, const std::vector<Grant> &grants, const RuleJudge &judge,
                                  ToolOperation operation, const std::string &target);

/// Suggests a prefix for "commands that start with…", such as "npm test". Returns an empty string if none fits.
[[nodiscard]] std::string suggestedPrefix(const RuleJudge &judge, const std::string &line);

/// Refuses an answer that does not fit the call, such as a prefix that its command does not start with.
[[nodiscard]] Result<void> checkReply(const ApprovalReply &reply, const Approval &approval);

/// Describes a grant, such as "all edits in /workspace", "commands that start with npm test", "write /workspace/a.txt".
[[nodiscard]] std::string describe(const Grant &grant);

} // namespace sandpiper

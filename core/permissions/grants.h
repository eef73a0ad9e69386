#pragma once

#include "core/model/approval.h"
#include "core/permissions/rule_judge.h"

/// How what a person has allowed for a session changes what its rules would ask about. It never lifts a denial.
namespace sandpiper {

/// The pattern of the rule that made a decision. Empty for a default.
[[nodiscard]] std::string patternBehind(const Decision &decision, const RuleJudge &judge, ToolOperation operation);

/// Whether "all edits in this workspace" takes in a file. A git folder is left out, since what is there gets run.
[[nodiscard]] bool isEditInWorkspace(ToolOperation operation, const std::string &file, const std::string &workDir);

/// `decision` is the rules' own for `target`, which is a whole path or a command line.
[[nodiscard]] Decision withGrants(Decision decision, const std::vector<Grant> &grants, const RuleJudge &judge,
                                  ToolOperation operation, const std::string &target);

/// A fitting start for "commands that start with…", such as "npm test". Empty if there is none.
[[nodiscard]] std::string suggestedPrefix(const RuleJudge &judge, const std::string &line);

/// Refuses an answer that does not fit the call, such as a prefix that its command does not start with.
[[nodiscard]] Result<void> checkReply(const ApprovalReply &reply, const Approval &approval);

/// "all edits in /workspace", "commands that start with npm test", "write /workspace/a.txt".
[[nodiscard]] std::string describe(const Grant &grant);

} // namespace sandpiper

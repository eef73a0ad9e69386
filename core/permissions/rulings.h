#pragma once

#include "core/permissions/rule_judge.h"

#include <set>

/// Applies a ruleset to what an agent asks for in a workspace, without resolving links.
namespace sandpiper {

/// Decides on a path in three spellings: as typed, absolute, and relative to the work directory.
[[nodiscard]] Decision decidePath(const RuleJudge &judge, ToolOperation operation, const std::string &typed,
                                  const std::string &workDir);

/// Decides on the whole command line and on each command in it, including those inside a shell that it starts.
[[nodiscard]] Decision decideLine(const RuleJudge &judge, const std::string &line);

/// Returns a denial, if any of the paths that a command names is denied for one of `operations`.
[[nodiscard]] std::optional<Decision>
denialOfPaths(const RuleJudge &judge, const std::set<std::string> &files, const std::string &workDir,
              std::initializer_list<ToolOperation> operations = {ToolOperation::Read, ToolOperation::Write});

/// Calls decidePath() or decideLine(), whichever applies to the operation.
[[nodiscard]] Decision decideCall(const RuleJudge &judge, ToolOperation operation, const std::string &target,
                                  const std::string &workDir);

} // namespace sandpiper

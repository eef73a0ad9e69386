#pragma once

#include "core/permissions/rule_judge.h"

#include <set>

/// How a ruleset applies to what an agent asks for in a workspace, apart from where links lead.
namespace sandpiper {

/// As it was typed, in full, and from the work directory.
[[nodiscard]] Decision decidePath(const RuleJudge &judge, ToolOperation operation, const std::string &typed,
                                  const std::string &workDir);

/// By the line alone, and by each command in it, also inside a shell that it starts.
[[nodiscard]] Decision decideLine(const RuleJudge &judge, const std::string &line);

/// A denial, if any of the paths that a command names is denied for one of `operations`.
[[nodiscard]] std::optional<Decision>
denialOfPaths(const RuleJudge &judge, const std::set<std::string> &files, const std::string &workDir,
              std::initializer_list<ToolOperation> operations = {ToolOperation::Read, ToolOperation::Write});

/// Whichever of those applies to the operation.
[[nodiscard]] Decision decideCall(const RuleJudge &judge, ToolOperation operation, const std::string &target,
                                  const std::string &workDir);

} // namespace sandpiper

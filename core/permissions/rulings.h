#pragma once

#include "core/permissions/rule_judge.h"

/// How a ruleset applies to what an agent asks for in a workspace, apart from where links lead.
namespace sandpiper {

/// As it was typed, in full, and from the work directory.
[[nodiscard]] Decision decidePath(const RuleJudge &judge, ToolOperation operation, const std::string &typed,
                                  const std::string &workDir);

/// By the line alone, and by the script in it if it only starts a shell.
[[nodiscard]] Decision decideLine(const RuleJudge &judge, const std::string &line);

/// What a command line may refer to, made absolute. ".." is kept, since what it means depends on links.
[[nodiscard]] std::vector<std::string> pathsNamedBy(const std::string &line, const std::string &workDir);

/// A denial, if any of the paths that a command names is denied for reading or writing.
[[nodiscard]] std::optional<Decision> denialOfPaths(const RuleJudge &judge, const std::vector<std::string> &files,
                                                    const std::string &workDir);

/// Whichever of those applies to the operation.
[[nodiscard]] Decision decideCall(const RuleJudge &judge, ToolOperation operation, const std::string &target,
                                  const std::string &workDir);

} // namespace sandpiper

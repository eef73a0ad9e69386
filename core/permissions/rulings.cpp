#include "core/permissions/rulings.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/permissions/command_words.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {

Decision decidePath(const RuleJudge &judge, ToolOperation operation, const std::string &typed,
                    const std::string &workDir)
{
    const std::string whole = path::resolve(workDir, typed);
    Spellings spellings{{whole}};
    if (whole != workDir && path::isWithin(whole, workDir))
        spellings.exact.push_back(path::relative(whole, workDir));
    if (std::ranges::count(spellings.exact, typed) == 0)
        spellings.loose.push_back(typed);
    return judge.decideAmong(operation, spellings);
}

Decision decideLine(const RuleJudge &judge, const std::string &line)
{
    Spellings spellings{{line}, {std::string(trimmed(line))}};
    for (auto script = scriptAmong(shellWords(line)); script; script = scriptAmong(shellWords(*script))) {
        constexpr size_t deepestShell = 4;
        spellings.loose.push_back(*script);
        if (spellings.loose.size() > deepestShell)
            break;
    }
    return judge.decideAmong(ToolOperation::Execute, spellings);
}

std::vector<std::string> pathsNamedBy(const std::string &line, const std::string &workDir)
{
    std::vector<std::string> files;
    for (const std::string &word : possiblePathsIn(line)) {
        // The sandbox's user is not known here, and in most images it is root.
        if (word == "~" || word.starts_with("~/"))
            files.push_back("/root" + word.substr(1));
        else
            files.push_back(word.starts_with('/') ? word : path::join(workDir, word));
    }
    return files;
}

std::optional<Decision> denialOfPaths(const RuleJudge &judge, const std::vector<std::string> &files,
                                      const std::string &workDir)
{
    for (const std::string &file : files) {
        for (const ToolOperation operation : {ToolOperation::Read, ToolOperation::Write}) {
            const Decision decision = decidePath(judge, operation, file, workDir);
            if (decision.action == Permission::Deny)
                return Decision{Permission::Deny, fmt::format("the rules for {}, since it names {}: {}",
                                                              nameOf(operation), printable(file), decision.reason)};
        }
    }
    return std::nullopt;
}

Decision decideCall(const RuleJudge &judge, ToolOperation operation, const std::string &target,
                    const std::string &workDir)
{
    if (operation != ToolOperation::Execute)
        return decidePath(judge, operation, target, workDir);
    Decision decision = decideLine(judge, target);
    if (decision.action == Permission::Deny)
        return decision;
    return denialOfPaths(judge, pathsNamedBy(target, workDir), workDir).value_or(decision);
}

} // namespace sandpiper

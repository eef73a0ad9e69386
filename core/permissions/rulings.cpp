#include "core/permissions/rulings.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/permissions/command_paths.h"
#include "core/permissions/command_words.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

/// Adds each command of a script by itself, so that a rule about one also holds after ";" or "sudo".
void addCommandsIn(const std::string &script, std::vector<std::string> &spellings, int depth = 0)
{
    static const std::set<std::string> leadIns = {"sudo",  "env",  "command", "exec", "time",
                                                  "nohup", "then", "do",      "else", "{"};
    for (const ShellCommand &command : parseShell(script).commands) {
        std::vector<std::string> words = command.arguments();
        const auto isLeadIn = [](const std::string &word) { return leadIns.contains(word) || contains(word, "="); };
        words.erase(words.begin(), std::ranges::find_if_not(words, isLeadIn));
        if (!words.empty())
            spellings.push_back(replacedAll(joined(words, " "), "\n", " "));
        constexpr int maxShellDepth = 4;
        if (const std::optional<std::string> inner = scriptAmong(words); inner && depth < maxShellDepth) {
            spellings.push_back(*inner);
            addCommandsIn(*inner, spellings, depth + 1);
        }
    }
}

/// Returns a decision to ask if a rule asks about writing a file that a command plainly writes. A default that asks
/// does not count, or every redirection would.
std::optional<Decision> questionAboutWriting(const RuleJudge &judge, const std::set<std::string> &files,
                                             const std::string &workDir)
{
    for (const std::string &file : files) {
        const Decision decision = decidePath(judge, ToolOperation::Write, file, workDir);
        if (decision.action == Permission::Ask && decision.rule)
            return Decision{Permission::Ask, fmt::format("the rules for write, since it writes {}: {}", printable(file),
                                                         decision.reason)};
    }
    return std::nullopt;
}

} // namespace

Decision decidePath(const RuleJudge &judge, ToolOperation operation, const std::string &typed,
                    const std::string &workDir)
{
    const std::string whole = path::resolve(workDir, typed);
    Spellings spellings{{whole}};
    if (whole != workDir && path::isWithin(whole, workDir))
        spellings.exact.push_back(path::relative(whole, workDir));
    if (std::ranges::count(spellings.exact, typed) == 0)
        spellings.loose.push_back(typed);
    // A rule and a name may have been written on systems that compose accents differently.
    for (const std::string &exact : spellings.exact) {
        for (const std::string &form : {toNfc(exact), toNfd(exact)}) {
            if (form != exact)
                spellings.loose.push_back(form);
        }
    }
    return judge.decideAmong(operation, spellings);
}

Decision decideLine(const RuleJudge &judge, const std::string &line)
{
    Spellings spellings{{line}, {std::string(trimmed(line))}};
    addCommandsIn(line, spellings.loose);
    return judge.decideAmong(ToolOperation::Execute, spellings);
}

std::optional<Decision> denialOfPaths(const RuleJudge &judge, const std::set<std::string> &files,
                                      const std::string &workDir, std::initializer_list<ToolOperation> operations)
{
    for (const std::string &file : files) {
        for (const ToolOperation operation : operations) {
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
    const CommandPaths paths = pathsInCommand(target, workDir);
    if (const std::optional<Decision> denial = denialOfPaths(judge, paths.used, workDir))
        return *denial;
    if (const std::optional<Decision> denial = denialOfPaths(judge, paths.written, workDir, {ToolOperation::Write}))
        return *denial;
    return decision.action == Permission::Ask
               ? decision
               : questionAboutWriting(judge, paths.writtenAsTyped, workDir).value_or(decision);
}

} // namespace sandpiper

#include "core/permissions/grants.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/permissions/rulings.h"

#include <algorithm>
#include <set>

namespace sandpiper {
namespace {

/// Only words and operators, which every shell reads alike, and no output into a file.
bool isPlainScript(const ShellScript &script)
{
    const auto isPlainWord = [](const ShellWord &word) {
        return !word.expands && word.role != ShellWord::Role::Document
               && (word.role != ShellWord::Role::Output || word.text == "/dev/null");
    };
    return script.isWellFormed && !script.hasParentheses && script.comments.empty()
           && std::ranges::all_of(script.commands,
                                  [&](const ShellCommand &one) { return std::ranges::all_of(one.words, isPlainWord); });
}

bool startsWithWords(const ShellCommand &command, const std::string &prefix)
{
    const ShellScript start = parseShell(prefix);
    if (start.commands.size() != 1)
        return false;
    const std::vector<std::string> words = start.commands.front().arguments();
    return !words.empty() && std::ranges::mismatch(words, command.arguments()).in1 == words.end();
}

/// Each command of the line needs a prefix of its own, unless the rules allow it anyway.
bool prefixesCover(const std::vector<Grant> &grants, const RuleJudge &judge, const std::string &line,
                   const std::string &askingRule)
{
    const ShellScript script = parseShell(line);
    const auto hasPrefix = [&grants](const ShellCommand &command, const std::string &rule) {
        return std::ranges::any_of(grants, [&](const Grant &grant) {
            return grant.scope == Answer::Prefix && grant.rule == rule && startsWithWords(command, grant.target);
        });
    };
    const auto isCovered = [&](const ShellCommand &command) {
        const Decision own = decideLine(judge, commandLine(command.arguments()));
        return own.action == Permission::Allow
               || (own.action == Permission::Ask
                   && hasPrefix(command, patternBehind(own, judge, ToolOperation::Execute)));
    };
    return isPlainScript(script)
           && std::ranges::any_of(script.commands, [&](const ShellCommand &one) { return hasPrefix(one, askingRule); })
           && std::ranges::all_of(script.commands, isCovered);
}

Result<void> checkPrefix(const std::string &prefix, const std::string &line)
{
    const ShellScript start = parseShell(prefix);
    if (start.commands.size() != 1 || !isPlainScript(start) || prefix.find_first_of(";&|<>\n") != std::string::npos)
        return fail(ErrorKind::Invalid, "Give the first words of one command, such as “npm test”.");
    if (std::ranges::none_of(parseShell(line).commands,
                             [&prefix](const ShellCommand &one) { return startsWithWords(one, prefix); }))
        return fail(ErrorKind::Invalid, "The command that is waiting does not start with “" + printable(prefix) + "”.",
                    {}, "Give its first words in full.");
    return {};
}

} // namespace

std::string patternBehind(const Decision &decision, const RuleJudge &judge, ToolOperation operation)
{
    return decision.rule ? judge.ruleset().operations.at(operation).rules.at(*decision.rule).pattern : "";
}

bool isEditInWorkspace(ToolOperation operation, const std::string &file, const std::string &workDir)
{
    return (operation == ToolOperation::Write || operation == ToolOperation::Edit) && file != workDir
           && path::isWithin(file, workDir) && !contains("/" + path::relative(file, workDir) + "/", "/.git/");
}

Decision withGrants(Decision decision, const std::vector<Grant> &grants, const RuleJudge &judge,
                    ToolOperation operation, const std::string &target)
{
    if (decision.action != Permission::Ask || grants.empty())
        return decision;
    // A wide grant answers only the rule that asked for it, so that one for "git" leaves a rule about "git push" alone.
    const std::string rule = patternBehind(decision, judge, operation);
    const auto covers = [&](const Grant &grant) {
        if (grant.scope == Answer::Edits)
            return grant.rule == rule && isEditInWorkspace(operation, target, grant.target);
        return grant.scope == Answer::Always && grant.operation == nameOf(operation) && grant.target == target;
    };
    if (std::ranges::any_of(grants, covers)
        || (operation == ToolOperation::Execute && prefixesCover(grants, judge, target, rule)))
        return {Permission::Allow, "an earlier answer for this session"};
    return decision;
}

std::string suggestedPrefix(const RuleJudge &judge, const std::string &line)
{
    // These run whatever follows them.
    static const std::set<std::string> launchers = {"sudo", "env", "eval", "exec", "xargs", "time", "timeout", "nohup"};
    const auto isSubcommand = [](const std::string &word) {
        return !word.empty() && !word.starts_with('-')
               && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-:_") == std::string::npos;
    };
    std::string suggestion;
    for (const ShellCommand &command : parseShell(line).commands) {
        std::vector<std::string> words = command.arguments();
        if (words.empty() || isShell(words[0]) || launchers.contains(words[0]) || contains(words[0], "=")
            || decideLine(judge, commandLine(words)).action != Permission::Ask)
            continue;
        const bool namesTask = words.size() > 2 && (words[1] == "-m" || words[1] == "run") && isSubcommand(words[2]);
        words.resize(namesTask ? 3 : words.size() > 1 && isSubcommand(words[1]) ? 2 : 1);
        suggestion = commandLine(words);
        if (words[0] != "cd")
            break;
    }
    return suggestion;
}

Result<void> checkReply(const ApprovalReply &reply, const Approval &approval)
{
    if (reply.text.size() > ApprovalReply::maxTextBytes)
        return fail(ErrorKind::Invalid,
                    "A reason or a prefix can be at most " + counted(ApprovalReply::maxTextBytes, "byte") + " long.");
    if (reply.answer == Answer::Edits && approval.workspace.empty())
        return fail(ErrorKind::Invalid, "This call is not an edit inside the workspace.", {},
                    "Allow it once, or always.");
    if (reply.answer == Answer::Project && approval.project.empty())
        return fail(ErrorKind::Invalid, "This is not a connection from a sandbox that works in a folder of yours.", {},
                    "Allow it once, or always.");
    if (reply.answer == Answer::Prefix && approval.operation != nameOf(ToolOperation::Execute))
        return fail(ErrorKind::Invalid, "This call is not a command, so it has no prefix.");
    return reply.answer == Answer::Prefix ? checkPrefix(reply.text, approval.target) : Result<void>();
}

std::string describe(const Grant &grant)
{
    if (grant.scope == Answer::Edits)
        return "all edits in " + grant.target;
    return (grant.scope == Answer::Prefix ? "commands that start with" : grant.operation) + " " + grant.target;
}

} // namespace sandpiper

#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "app/cli/own_terminal.h"
#include "app/cli/questions.h"
#include "core/base/secrets/masking.h"
#include "core/base/text.h"
#include "core/run/key_store.h"
#include "core/run/login_store.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct KeyArguments
{
    std::string name;
    std::optional<std::string> command;
};

run::KeyStore keysOf(const CommandContext &context)
{
    return {context.fleet.environment(), context.fleet.folders().settings};
}

Result<std::string> readKey(const std::string &name, const Call &call)
{
    if (const Asker ask = terminalAsker(); ask && isatty(STDIN_FILENO))
        return ask({.kind = Question::Kind::Secret, .title = name + ":"}, call);
    std::string typed;
    return pump(readInput, collectInto(typed, 64 * kibibyte), call).map([&typed] { return typed; });
}

Result<int> setKey(const CommandContext &context, const KeyArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    SP_TRY(checkVariableName(arguments.name));
    SP_TRY(arguments.command ? keysOf(context).useCommand(arguments.name, *arguments.command, context.call)
                             : keysOf(context).keepInKeychain(
                                   arguments.name, SP_TRY(readKey(arguments.name, context.call)), context.call));
    return succeeded;
}

Result<int> listKeys(const CommandContext &context, const KeyArguments &)
{
    Table table({"KEY", "FROM"});
    for (const auto &[name, source] : SP_TRY(keysOf(context).list()))
        table.add({name, maskSecrets(source)});
    return table.print().map([] { return succeeded; });
}

Result<int> removeKey(const CommandContext &context, const KeyArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    return keysOf(context).remove(arguments.name, context.call).map([] { return succeeded; });
}

Result<int> keepLogin(const CommandContext &context, const KeyArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    const std::string agent =
        SP_TRY(run::LoginStore(context.fleet.folders()).keep(*SP_TRY(context.session(arguments.name)), context.call));
    printNote("The next sandboxes of " + agent + " start with this log-in, until “sandpiperctl login forget " + agent
              + "”.");
    return succeeded;
}

Result<int> listLogins(const CommandContext &context, const KeyArguments &)
{
    for (const std::string &agent : run::LoginStore(context.fleet.folders()).list())
        SP_TRY(printLine(printable(agent)));
    return succeeded;
}

Result<int> forgetLogin(const CommandContext &context, const KeyArguments &arguments)
{
    SP_TRY(context.fleet.checkWritable());
    return run::LoginStore(context.fleet.folders()).forget(lowercase(arguments.name)).map([] { return succeeded; });
}

} // namespace

void addKeyCommands(Subcommands &commands)
{
    Subcommands keys = commands.group("key", "Say where “run” finds API keys that are not in the environment");
    const auto set = keys.add("set", "Store a key in the keychain, reading it from standard input", setKey);
    set.parser.add_option("--command", set.arguments.command, "Store this command, which prints the key, instead");
    keys.add("ls", "List the stored sources of keys", listKeys);
    const auto remove = keys.add("rm", "Forget a key's source, and erase it from the keychain", removeKey);
    for (const auto &command : {set, remove})
        command.parser.add_option("NAME", command.arguments.name, "The key's variable, such as OPENAI_API_KEY")
            ->required();

    Subcommands logins = commands.group("login", "Keep an agent's log-in for its next sandboxes");
    const auto keep = logins.add("keep", "Keep the log-in that an agent has made inside a sandbox", keepLogin);
    addAddress(keep.parser, keep.arguments.name);
    logins.add("ls", "List the agents that have a kept log-in", listLogins);
    const auto forget = logins.add("forget", "Delete an agent's kept log-in", forgetLogin);
    forget.parser.add_option("AGENT", forget.arguments.name, "Such as codex or claude-code")->required();
}

} // namespace sandpiper::cli

#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/base/system/child_process.h"
#include "core/base/text.h"
#include "core/run/editor.h"

#include <CLI/CLI.hpp>

namespace sandpiper::cli {
namespace {

struct EditorArguments
{
    std::string address;
    std::string file;
    bool yes = false;
};

Result<int> openInEditor(const CommandContext &context, const EditorArguments &arguments)
{
    const run::EditorTarget target =
        SP_TRY(run::findForEditor(SP_TRY(context.session(arguments.address)), arguments.file, context.call));
    const std::vector<std::string> command =
        SP_TRY(run::editorCommandFor(target.path, run::EditorPlace::Terminal, context.fleet.environment()));
    for (const std::string &warning : target.warnings)
        printNote(warning);
    if (!target.warnings.empty() && !arguments.yes)
        SP_TRY(askPermission("Open it in your editor?", "An editor may run such files, outside the sandbox.",
                             context.call));
    return runOnOwnTerminal(command, context.fleet.environment());
}

} // namespace

void addEditorCommand(Subcommands &commands)
{
    const auto edit = commands.add("edit", "Open a sandbox's folder, or a file in it, in your editor", openInEditor);
    addAddress(edit.parser, edit.arguments.address);
    edit.parser.add_option("PATH", edit.arguments.file, "A file or folder; the work directory by default");
    edit.parser.add_flag("-y,--yes", edit.arguments.yes, "Do not ask about changed files that an editor may run");
}

} // namespace sandpiper::cli

#include "app/cli/self_description.h"

#include "core/base/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace sandpiper::cli {
namespace {

constexpr std::string_view manualEnding = R"(.SH "EXIT STATUS"
0 for success, 1 for a failure and 2 for wrong usage.
\fBexec\fR and \fBshell\fR give the command's own, with 124 for a timeout and 125 for a failure of Sandpiper's.
.SH "SEE ALSO"
\fBsandpiper\fR(1), which has the environment and the files.
)";

std::string roffText(std::string text)
{
    for (const auto &[plain, escaped] :
         {std::pair("\\", "\\e"), {"-", "\\-"}, {"“", "\\(lq"}, {"”", "\\(rq"}, {"…", "..."}})
        text = replacedAll(std::move(text), plain, escaped);
    return "\\&" + text;
}

std::vector<const CLI::App *> commandsIn(const CLI::App &parser)
{
    return parser.get_subcommands([](const CLI::App *) { return true; });
}

std::string describeOptions(const CLI::App &command)
{
    std::string roff;
    for (const CLI::Option *option : command.get_options()) {
        if (option != command.get_help_ptr() && !option->get_group().empty())
            roff += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roffText(option->get_name(option->get_positional(), true)),
                                option->nonpositional() && option->get_items_expected_max() > 0 ? " \\fIVALUE\\fR" : "",
                                roffText(option->get_description()));
    }
    return roff;
}

std::string describeCommands(const CLI::App &parser, const std::string &before)
{
    std::string roff;
    for (const CLI::App *command : commandsIn(parser)) {
        const std::string name = before + command->get_name();
        roff += fmt::format(".SS \"{}\"\n{}.\n{}{}", roffText(name), roffText(command->get_description()),
                            describeOptions(*command), describeCommands(*command, name + " "));
    }
    return roff;
}

} // namespace

std::string manualPage(const CLI::App &parser)
{
    return fmt::format(".TH SANDPIPERCTL 1 \"\" \"Sandpiper {}\"\n"
                       ".SH NAME\nsandpiperctl \\- work with the sandboxes of AI agents from a terminal\n"
                       ".SH SYNOPSIS\n\\fBsandpiperctl\\fR [\\fIOPTIONS\\fR] \\fICOMMAND\\fR [\\fIARGUMENTS\\fR]\n"
                       ".SH OPTIONS\n{}.SH COMMANDS\n{}{}",
                       SANDPIPER_VERSION, describeOptions(parser), describeCommands(parser, {}), manualEnding);
}

std::string completions(const CLI::App &parser, std::span<char *const> typed)
{
    const std::string_view start = typed.empty() ? "" : typed.back();
    const CLI::App *command = &parser;
    for (const std::string_view word : typed.first(typed.empty() ? 0 : typed.size() - 1)) {
        if (word == "--")
            return {};
        for (const CLI::App *inner : commandsIn(*command))
            command = inner->get_name() == word ? inner : command;
    }

    std::string lines;
    const auto offer = [&](const std::string &word) { lines += word.starts_with(start) ? word + "\n" : ""; };
    for (const CLI::App *inner : commandsIn(*command))
        offer(inner->get_name());
    for (const CLI::Option *option :
         command->get_options([start](const CLI::Option *) { return start.starts_with('-'); })) {
        for (const std::string &name : option->get_lnames())
            offer("--" + name);
    }
    return lines;
}

} // namespace sandpiper::cli

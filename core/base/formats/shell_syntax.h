#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Parses a script as a POSIX shell would, but expands nothing. It takes any text, and never fails.
namespace sandpiper {

/// A range of bytes in the script.
struct SourceSpan
{
    size_t begin = 0;
    size_t end = 0;
};

struct ShellWord
{
    enum class Role {
        Argument,
        Input,      ///< The file after "<".
        Output,     ///< The file after ">" or ">>".
        Descriptor, ///< The "1" of "2>&1", or the word that ends a here-document.
        Document,   ///< A here-document or a here-string.
    };

    struct Origin
    {
        SourceSpan span; ///< With its backslash, if it has one.
        bool isQuoted = false;
    };

    Role role = Role::Argument;
    SourceSpan span;
    std::string text;            ///< Unquoted, and without the commands that are substituted into it.
    std::vector<Origin> origins; ///< One for each byte of `text`.
    bool hasWildcard = false;
    bool expands = false; ///< It has a variable or a substitution, so `text` is not what the program gets.
};

struct ShellCommand
{
    std::vector<ShellWord> words;
    bool isPiped = false;       ///< Its output goes to the command that follows it in the list.
    bool isSubstituted = false; ///< Its output becomes part of another command.

    /// Returns the texts of the command's words, without the redirections.
    [[nodiscard]] std::vector<std::string> arguments() const;
};

struct ShellScript
{
    std::vector<ShellCommand> commands; ///< Every simple command, including those that are substituted.
    std::vector<SourceSpan> comments;

    /// False if a shell may read it otherwise: a quote is not closed, or it nests too deeply. Such a quote counts as an
    /// ordinary character, like the apostrophe in a sentence.
    bool isWellFormed = true;
    bool hasParentheses = false;
};

[[nodiscard]] ShellScript parseShell(std::string_view script);

/// Returns whether a program, with or without its folder, is a shell.
[[nodiscard]] bool isShell(std::string_view program);

/// Returns the script that `argv` hands to a shell, with whatever other options and arguments.
[[nodiscard]] std::optional<std::string> scriptAmong(const std::vector<std::string> &argv);

} // namespace sandpiper

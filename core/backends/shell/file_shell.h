#pragma once

#include "core/model/files.h"
#include "core/model/sessions/commands.h"

namespace sandpiper {

/// Runs the scripts that reach files through a POSIX shell with find, stat, head and mv (GNU's or busybox's). The
/// commands' streams must carry any byte; their arguments need not.
struct FileShell
{
    Commands &commands;
    RunAnnouncer announce;
    std::optional<size_t> maxOutput; ///< For a host whose commands return only so much, and whose input is costly.
    bool mayLoseOutput = false;      ///< The end of the output can go missing from a command that reports success.
    bool hasUsersUmask = false;      ///< Somebody chose the shell's umask, so new files should obey it.

    /// Runs `script` with the path in $p. The arguments already in `command` are $1 and on. Fails as Unsupported where
    /// the tools are missing.
    [[nodiscard]] Result<void> run(std::string_view script, const std::string &file, Command command,
                                   const Call &call) const;
};

/// Parses what `stat -c "$fields"` prints in a script.
[[nodiscard]] std::optional<FileEntry> parseStatFields(std::string_view text);

/// Takes from `text` what comes before `end`, and the end itself.
[[nodiscard]] std::optional<std::string_view> takeUntil(std::string_view &text, std::string_view end);

/// Returns any bytes but NUL as one word of a script.
[[nodiscard]] std::string quotedWord(const std::string &text);

/// Works like quotedWord() for a relative path, which no program can then take for an option.
[[nodiscard]] std::string quotedPath(const std::string &file);

} // namespace sandpiper

#pragma once

#include <set>
#include <string>

namespace sandpiper {

/// Whatever in a command line could be a path, made absolute. ".." is kept, since what it means depends on links.
/// Text that is plainly no path is left out: a commit's message, what echo prints, the pattern of a grep.
struct CommandPaths
{
    std::set<std::string> used;           ///< They may be read or written.
    std::set<std::string> written;        ///< After ">", or as the destination of cp.
    std::set<std::string> writtenAsTyped; ///< Like `written`, without guessing where a "cd" has led.
    std::set<std::string> wildcards;      ///< The shell will replace each by the files that match it.
    std::set<std::string> doubtful; ///< Such as "row.key" in a quoted program: a path only if there is such a file.
};

[[nodiscard]] CommandPaths pathsInCommand(const std::string &line, const std::string &workDir);

} // namespace sandpiper

#pragma once

#include "core/git/git_settings.h"
#include "core/git/rules_repository.h"

#include <optional>

namespace sandpiper {

/// How git converts one file between the working files and a commit.
struct Conversion
{
    enum Text { Never, IfItLooksSo, Always };

    Text text = Never;
    bool writesReturns = false; ///< A checkout ends its lines with CRLF.
    bool isFiltered = false;    ///< A program or another encoding converts it, which Sandpiper never does.

    /// Returns the bytes as git would commit them. `committed` is the file's last committed version.
    [[nodiscard]] std::string toCommitted(std::string bytes, std::string_view committed) const;
    [[nodiscard]] std::string toWorking(std::string committed) const;
};

/// The attributes of a repository's files. One thread owns it.
class GitAttributes
{
public:
    /// Takes the text of each .gitattributes and of .git/info/attributes, by its path.
    [[nodiscard]] static Result<GitAttributes> from(const std::map<std::string, std::string> &files,
                                                    const GitSettings &settings);

    [[nodiscard]] Conversion conversionOf(const std::string &file) const;

private:
    std::optional<RulesRepository> m_rules; ///< Most repositories have no attributes, and need none.
    Conversion m_usual;
};

/// Detects binary data as git does, by a NUL near the start.
[[nodiscard]] bool looksBinary(std::string_view bytes);

} // namespace sandpiper

#pragma once

#include "core/base/result.h"

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sandpiper {

/// Why a change deserves a look before anyone opens the workspace on their own computer. The most urgent come first.
enum class Risk {
    GitHook,
    GitConfig,
    Ci,
    EditorTask,
    AgentInstructions,
    InstallScript,
    ShellSetup,
    BuildScript,
    TestConfig,
    ToolConfig,
    Executable,
    OutsideLink,
    Dependencies,
    GitRef,
};

/// Returns the risk's name in JSON, such as "git-hook".
[[nodiscard]] std::string_view nameOf(Risk risk);

/// Returns a label of two or three words, such as "git hook".
[[nodiscard]] std::string_view labelOf(Risk risk);

/// Returns a sentence that says when such a file would run.
[[nodiscard]] std::string_view explanationOf(Risk risk);

/// Decides which paths are risky. The rules are ours and the user's: no file that an agent writes has a say in them.
class RiskRules
{
public:
    [[nodiscard]] static const RiskRules &builtIn();

    /// Loads the built-in rules with those of risks.json in the settings folder, if there is one.
    [[nodiscard]] static Result<RiskRules> load(const std::string &settingsFolder);

    /// Returns the most urgent risk that applies to the path. Case is ignored, because the reviewer's file system may
    /// ignore it.
    [[nodiscard]] std::optional<Risk> riskOf(std::string_view file) const;

private:
    /// Names in lower case, each of which may have one "*".
    class Names
    {
    public:
        void add(const std::string &name, Risk risk);
        void match(std::string_view name, std::optional<Risk> &worst) const;

    private:
        struct Pattern
        {
            std::string start;
            std::string end;
            Risk risk;
        };
        struct Hash : std::hash<std::string_view>
        {
            using is_transparent = void; // NOLINT(readability-identifier-naming): the standard library's name.
        };

        std::unordered_multimap<std::string, Risk, Hash, std::equal_to<>> m_exact;
        std::vector<Pattern> m_patterns;
    };

    struct Document;
    [[nodiscard]] Result<void> add(const Document &document);

    Names m_folders; ///< These hold for the folder and all in it, at any depth.
    Names m_files;
};

} // namespace sandpiper

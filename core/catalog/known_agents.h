#pragma once

#include "core/base/result.h"
#include "core/model/sessions/work.h"

#include <map>

namespace sandpiper {

/// The text of each file, by its path. A relative path is in the sandbox's home folder, and an absolute one is mounted
/// read-only.
using FileTexts = std::map<std::string, std::string>;

/// An API key that an agent can use. In `arguments` and `files`, "{url}" stands for the address to use inside the
/// sandbox, and "{key}" for the placeholder.
struct AgentKey
{
    std::string name;
    std::string url;
    std::vector<std::string> urlVariables; ///< These are set inside. The user's own value of one replaces `url`.
    std::vector<std::string> arguments;
    FileTexts files;
};

enum class TranscriptFormat { None, ClaudeCode, Codex, GeminiCli, OpenCode };

/// What Sandpiper knows of an agent. Paths are relative to the home folder.
struct KnownAgent
{
    std::string name;
    std::string title;
    std::vector<std::string> programs;
    std::vector<std::string> domains;
    std::vector<std::string> deniedDomains; ///< Places that it tries at every start, and does not need.
    std::vector<AgentKey> keys;
    std::vector<std::string> arguments; ///< They go before the user's own.
    std::map<std::string, std::string> environment;
    std::vector<std::string> settings;        ///< The user's files and folders, of which the sandbox gets copies.
    std::vector<std::string> settingsLeftOut; ///< Sections of those that hold credentials, or name programs outside.
    std::vector<std::string> login;           ///< Where it stores a log-in.
    FileTexts files;
    std::string hooksFile;
    std::map<std::string, AgentState> hooks; ///< By "EVENT" or "EVENT:MATCHER".
    TranscriptFormat transcriptFormat = TranscriptFormat::None;
    std::string transcriptFolder;
    std::vector<std::string> ownScripts; ///< How the scripts that it runs for itself begin.

    /// Returns `files`, with the hooks and the script through which they report.
    [[nodiscard]] FileTexts filesWithHooks() const;
};

/// Returns the agents of agents.json in the settings folder, and then the built-in ones that it does not replace.
[[nodiscard]] Result<std::vector<KnownAgent>> loadKnownAgents(const std::string &settingsFolder);

/// Returns the agent that has this program, with or without its folder. Any other program is an agent of which only the
/// name is known.
[[nodiscard]] KnownAgent agentFor(const std::string &program, const std::vector<KnownAgent> &agents);

[[nodiscard]] Result<void> checkVariableName(const std::string &name);

/// Returns the scripts with which the agents' hooks report their state.
[[nodiscard]] std::vector<std::string> hookScripts();

} // namespace sandpiper

#include "core/catalog/known_agents.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/hosts/host_config.h"
#include "core/policy/allowlist.h"
#include "core/transport/http/http.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr int agentsVersion = 1;
constexpr const char *reportFile = "/etc/sandpiper/report";

constexpr const char *builtInAgents =
#include "built_in_agents.inc"
    ;

/// Hooks often have no terminal of their own, so the agent's is named in a variable. Their input is JSON.
constexpr const char *reportScript =
    R"sh(# report STATE: tells Sandpiper that the agent is working, waiting, done or failed.
words=
[ "$1" = working ] || [ -t 0 ] ||
    words=$(sed -nE 's/.*"(last_assistant_message|message|command|file_path)": *"(([^"\\]|\\["\\\/])*).*/\2/p' |
        head -n 1 | sed -E 's/\\(.)/\1/g' | head -c 400)
printf '\033]777;sandpiper;%s;%s\007' "$1" "$words" >"${SANDPIPER_TTY:-/dev/tty}"
exit 0
)sh";

std::string hookScriptFor(AgentState state)
{
    return fmt::format("sh {} {}", reportFile, nameOf(state));
}

Result<std::vector<std::string>> textsIn(FieldReader &reader, std::string_view key)
{
    std::vector<std::string> texts;
    for (const Json &item : reader.list(key)) {
        if (!item.is_string())
            return reader.refuse(fmt::format("“{}” must be a list of strings", key));
        texts.emplace_back(trimmed(JsonView(item).text()));
    }
    return texts;
}

/// Puts the place of a mistake in front of its message.
template <typename T>
Result<void> checkedIn(const FieldReader &reader, const Result<T> &outcome)
{
    if (outcome)
        return {};
    Failure failure = reader.refuse("a value is not valid");
    failure.value().remedy = outcome.error().text();
    return failure;
}

Result<void> checkAgentPath(const std::string &file, bool mayBeAbsolute)
{
    const bool isAbsolute = mayBeAbsolute && file.starts_with('/');
    if (file.empty() || path::resolve("/", file) != (isAbsolute ? file : "/" + file))
        return fail(ErrorKind::Invalid,
                    "“" + printable(file) + "” is not a path inside the home folder, such as .codex/config.toml.");
    return {};
}

Result<AgentKey> readAgentKey(const Json &object, const std::string &place)
{
    FieldReader reader(object, place);
    AgentKey key{reader.text("name"), reader.text("url")};
    key.urlVariables = SP_TRY(textsIn(reader, "url_variables"));
    key.arguments = SP_TRY(textsIn(reader, "arguments"));
    key.files = reader.textMap("files");
    SP_TRY(reader.finish());
    SP_TRY(checkedIn(reader, checkVariableName(key.name)));
    SP_TRY(checkedIn(reader, parseWebAddress(key.url)));
    for (const std::string &name : key.urlVariables)
        SP_TRY(checkedIn(reader, checkVariableName(name)));
    for (const auto &[file, text] : key.files)
        SP_TRY(checkedIn(reader, checkAgentPath(file, true)));
    return key;
}

Result<void> checkKnownAgent(const KnownAgent &agent)
{
    SP_TRY(checkName(agent.name));
    if (agent.programs.empty())
        return fail(ErrorKind::Invalid, "“programs” must name at least one program.");
    if (agent.hooks.empty() != agent.hooksFile.empty())
        return fail(ErrorKind::Invalid, "“hooks” and “hooks_file” go together.");
    if ((agent.transcriptFormat == TranscriptFormat::None) != agent.transcriptFolder.empty())
        return fail(ErrorKind::Invalid, "“transcript_format” and “transcript_folder” go together.");
    if (!agent.transcriptFolder.empty())
        SP_TRY(checkAgentPath(agent.transcriptFolder, false));
    for (const std::string &domain : agent.domains)
        SP_TRY(parseAllowlistEntry(domain));
    for (const std::string &domain : agent.deniedDomains)
        SP_TRY(Destination::parse(domain));
    for (const auto &[name, value] : agent.environment)
        SP_TRY(checkVariableName(name));
    for (const std::vector<std::string> &files : {agent.settings, agent.login}) {
        for (const std::string &file : files)
            SP_TRY(checkAgentPath(file, false));
    }
    for (const auto &[file, text] : agent.filesWithHooks())
        SP_TRY(checkAgentPath(file, true));
    return {};
}

Result<KnownAgent> readKnownAgent(const Json &object, const std::string &place)
{
    FieldReader reader(object, place);
    KnownAgent agent{lowercase(reader.text("name")), reader.text("title")};
    if (agent.title.empty())
        agent.title = agent.name;
    for (const auto &[key, list] : {std::pair{"programs", &agent.programs},
                                    {"domains", &agent.domains},
                                    {"denied_domains", &agent.deniedDomains},
                                    {"arguments", &agent.arguments},
                                    {"settings", &agent.settings},
                                    {"settings_left_out", &agent.settingsLeftOut},
                                    {"login", &agent.login},
                                    {"own_scripts", &agent.ownScripts}})
        *list = SP_TRY(textsIn(reader, key));
    for (const Json &key : reader.list("keys"))
        agent.keys.push_back(SP_TRY(readAgentKey(key, fmt::format("{}, key {}", place, agent.keys.size() + 1))));
    agent.environment = reader.textMap("environment");
    agent.files = reader.textMap("files");
    agent.hooksFile = reader.text("hooks_file");
    agent.transcriptFolder = reader.text("transcript_folder");
    constexpr std::array<std::string_view, 5> formats = {"", "claude-code", "codex", "gemini-cli", "opencode"};
    const auto *format = std::ranges::find(formats, lowercase(reader.text("transcript_format")));
    if (format == formats.end())
        return reader.refuse("“transcript_format” must be claude-code, codex, gemini-cli or opencode");
    agent.transcriptFormat = static_cast<TranscriptFormat>(format - formats.begin());
    for (const auto &[event, name] : reader.textMap("hooks")) {
        const std::optional<AgentState> state = agentStateNamed(lowercase(name));
        if (!state)
            return reader.refuse("a hook must report working, waiting, done or failed");
        agent.hooks[event] = *state;
    }
    SP_TRY(reader.finish());
    SP_TRY(checkedIn(reader, checkKnownAgent(agent)));
    return agent;
}

Result<std::vector<KnownAgent>> readKnownAgents(const Json &document, const std::string &file)
{
    FieldReader reader(document, file);
    reader.skip("version");
    std::vector<KnownAgent> agents;
    for (const Json &one : reader.list("agents"))
        agents.push_back(SP_TRY(readKnownAgent(one, fmt::format("{}, agent {}", file, agents.size() + 1))));
    SP_TRY(reader.finish());
    return agents;
}

} // namespace

FileTexts KnownAgent::filesWithHooks() const
{
    FileTexts all = files;
    all[reportFile] = reportScript;
    // Claude Code, Codex and Gemini CLI all read this one shape.
    Json events;
    for (const auto &[event, state] : hooks) {
        const Json command = {{"type", "command"}, {"command", hookScriptFor(state)}};
        Json group = {{"hooks", Json::array({command})}};
        const size_t colon = event.find(':');
        if (colon != std::string::npos)
            group["matcher"] = event.substr(colon + 1);
        events[event.substr(0, colon)].push_back(group);
    }
    if (!hooks.empty())
        all[hooksFile] = toJsonText({{"hooks", events}}, 2) + "\n";
    return all;
}

Result<std::vector<KnownAgent>> loadKnownAgents(const std::string &settingsFolder)
{
    const std::string file = path::join(settingsFolder, "agents.json");
    std::vector<KnownAgent> agents =
        SP_TRY(readKnownAgents(SP_TRY(readDocumentIfAny(file, agentsVersion)), printable(file)));
    for (KnownAgent &agent : SP_TRY(readKnownAgents(Json::parse(builtInAgents), "the built-in agents"))) {
        if (std::ranges::count(agents, agent.name, &KnownAgent::name) == 0)
            agents.push_back(std::move(agent));
    }
    return agents;
}

KnownAgent agentFor(const std::string &program, const std::vector<KnownAgent> &agents)
{
    const std::string name = path::name(program);
    const auto found = std::ranges::find_if(
        agents, [&name](const KnownAgent &agent) { return std::ranges::count(agent.programs, name) > 0; });
    return found == agents.end() ? KnownAgent{name, name} : *found;
}

Result<void> checkVariableName(const std::string &name)
{
    static const RE2 valid(R"([A-Za-z_]\w*)");
    // What is not a name may be a secret that was put in the wrong place, so it is not quoted.
    if (!RE2::FullMatch(name, valid))
        return fail(ErrorKind::Invalid,
                    "A variable's name has only letters, digits and underscores, such as OPENAI_API_KEY.");
    return {};
}

std::vector<std::string> hookScripts()
{
    using enum AgentState;
    return {hookScriptFor(Working), hookScriptFor(Waiting), hookScriptFor(Done), hookScriptFor(Failed)};
}

} // namespace sandpiper

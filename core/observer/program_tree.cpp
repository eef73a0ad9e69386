#include "core/observer/program_tree.h"

#include "core/base/formats/shell_syntax.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/secrets/secret_signs.h"
#include "core/base/text.h"
#include "core/observer/protocol.h"

#include <fmt/format.h>

#include <algorithm>
#include <sys/wait.h>

namespace sandpiper::observer {

namespace {

/// Deeper programs are listed beside their parents, which bounds the work for each start.
constexpr int maxProgramDepth = 32;

/// Claude Code hands the command to eval, between steps that set the shell up. Returns nullopt for any other script.
std::optional<std::string> commandGivenToEval(const std::string &script)
{
    if (!script.starts_with("source ") || !contains(script, "/shell-snapshots/"))
        return std::nullopt;
    // Only the start of a long script is known, which may end inside a quote.
    for (const char *closing : {"", "'", "\"", "\"'"}) {
        const ShellScript parsed = parseShell(script + closing);
        for (const ShellCommand &command : parsed.commands) {
            if (const std::vector<std::string> words = command.arguments();
                parsed.isWellFormed && words.size() > 1 && words.front() == "eval")
                return words[1];
        }
    }
    return std::nullopt;
}

bool isInteractiveShell(const std::vector<std::string> &argv)
{
    const auto isOption = [](const std::string &word) { return word.starts_with('-') && !word.ends_with('c'); };
    return !argv.empty() && isShell(argv.front()) && std::all_of(argv.begin() + 1, argv.end(), isOption);
}

} // namespace

struct ProgramTree::Node
{
    enum Role {
        Plain,
        Launcher, ///< All that it starts are commands.
        Agent,    ///< The scripts that it starts are commands.
        Helper,   ///< An agent started it. A script that replaces it is a command, because Codex runs them that way.
    };

    ProgramReport report;
    std::optional<ActivityEvent> event; ///< Set if it is a command.
    std::string wholeLine;              ///< Set if the command's summary is only a part of its script.
    SharedNode parent;
    Role role = Plain;
    Actor actor = Actor::Agent; ///< Of the commands below it.
    int depth = 0;              ///< Below its command.
    int wrappersLeft = 0;
    bool replacedParent = false;
    bool leadsTerminal = false;
    bool reportsExitCode = true;
    std::vector<std::string> soleProgram; ///< Set for a script that is one program, until that has started.

    [[nodiscard]] bool startsForAgent(const ProgramStart &start) const
    {
        return role == Agent || (role == Helper && start.replacesParent);
    }
};

std::string keyOfJob(const std::string &token)
{
    return "job:" + token;
}

ProgramTree::ProgramTree(SessionInfo session, AgentSigns signs, std::string strayKey)
    : m_session(std::move(session))
    , m_signs(std::move(signs))
    , m_strayKey(std::move(strayKey))
{}

ProgramTree::~ProgramTree() = default;

/// A shell expands a variable before the program starts, and then nothing in the arguments says that it is a secret.
void ProgramTree::learnSecrets(const ProgramStart &start)
{
    constexpr size_t maxRemembered = 100;
    std::vector<std::string> found = secretsAssignedIn(scriptAmong(start.argv).value_or(""));
    for (const auto &[name, value] : start.variablesUsed) {
        if (isSecretName(name))
            found.push_back(value);
    }
    for (std::string &secret : found) {
        std::erase(m_secrets, secret);
        m_secrets.push_front(std::move(secret));
        m_secrets.resize(std::min(m_secrets.size(), maxRemembered));
    }
}

std::string ProgramTree::withoutSecretsOf(const Job &job, std::string text) const
{
    for (const std::string &secret : job.secrets)
        text = withoutSecret(std::move(text), secret);
    for (const std::string &secret : m_secrets)
        text = withoutSecret(std::move(text), secret);
    return text;
}

void ProgramTree::take(const ProgramStart &start)
{
    learnSecrets(start);
    const std::string line = withoutSecretsOf(*start.job, commandLine(start.argv));
    const bool isFirst = !start.job->token.empty() && !m_roots.contains(start.job);
    const auto known = m_nodes.find(start.parent);
    const SharedNode parent = known != m_nodes.end() && !isFirst ? known->second : rootOf(start);

    // Our wrappers, and a script's one program, need no second entry.
    SharedNode node = parent;
    const bool isTyped = parent->role == Node::Launcher;
    if (start.replacesParent && parent->wrappersLeft > 0)
        --parent->wrappersLeft;
    else if (!start.argv.empty() && start.argv == parent->soleProgram)
        parent->soleProgram.clear();
    else if (!isFirst)
        node = childOf(parent, start, line);

    if (start.replacesParent)
        m_nodes.erase(start.parent);
    m_nodes[start.serial] = node;
    if (node == parent && node->event) {
        node->event->folder = start.folder;
        if (node->event->summary.empty() && node->wrappersLeft == 0)
            node->event->summary = line;
    }
    if (node->wrappersLeft == 0) {
        assignRole(node, start, isTyped);
        m_changed[node->report.serial] = node;
    }
}

ProgramTree::SharedNode ProgramTree::rootOf(const ProgramStart &start)
{
    SharedNode &root = m_roots[start.job];
    if (root)
        return root;

    const std::string &token = start.job->token;
    root = std::make_shared<Node>();
    root->report = {.commandKey = token.empty() ? m_strayKey : keyOfJob(token),
                    .serial = start.serial - (token.empty() ? 1 : 0),
                    .at = start.at};
    root->actor = token.empty() || hasFlag(token, flag::byAgent) ? Actor::Agent : Actor::Operator;
    root->wrappersLeft = static_cast<int>(std::ranges::count(token, flag::wrapper));
    root->leadsTerminal = hasFlag(token, flag::terminal);
    // The gate knows better how its commands ended: a timeout and a closed terminal have no exit code.
    root->reportsExitCode = hasFlag(token, flag::background);
    if (token.empty()) {
        root->role = Node::Launcher;
        return root;
    }
    root->event = activityOf(m_session, ActivityKind::Command, root->actor, {});
    return root;
}

bool ProgramTree::becomesCommand(const Node &parent, const ProgramStart &start)
{
    if (parent.role != Node::Launcher) {
        if (!parent.startsForAgent(start))
            return false;
        const std::optional<std::string> script = scriptAmong(start.argv);
        const auto isOwn = [&script](const std::string &sign) { return trimmed(*script).starts_with(sign); };
        if (!script || std::ranges::any_of(m_signs.ownScripts, isOwn))
            return false;
    }
    if (start.at >= m_minuteEnds) {
        m_minuteEnds = start.at + 1min;
        m_commandsThisMinute = 0;
    }
    return ++m_commandsThisMinute <= maxCommandsInAMinute;
}

ProgramTree::SharedNode ProgramTree::childOf(SharedNode parent, const ProgramStart &start, const std::string &line)
{
    const bool isCommand = becomesCommand(*parent, start);
    const bool isAgents = parent->startsForAgent(start);
    const bool isTooDeep = !isCommand && parent->depth >= maxProgramDepth;
    if (isTooDeep && start.replacesParent)
        take(ProgramEnd{start.parent, start.at});
    if (isTooDeep)
        parent = SharedNode(parent->parent);

    const auto node = std::make_shared<Node>();
    node->report = {parent->report.commandKey,
                    start.serial,
                    parent->depth == 0 ? 0 : parent->report.serial,
                    start.at,
                    line,
                    start.folder};
    node->parent = parent;
    node->actor = parent->actor;
    node->replacedParent = start.replacesParent && !isTooDeep;
    node->leadsTerminal = node->replacedParent && parent->leadsTerminal;
    if (!isCommand) {
        node->role = isAgents ? Node::Helper : Node::Plain;
        node->depth = parent->depth + 1;
        for (SharedNode above = parent; above->depth > 0; above = above->parent) {
            ++above->report.below;
            m_changed[above->report.serial] = above;
        }
        return node;
    }

    const std::optional<std::string> script = isAgents ? scriptAmong(start.argv) : std::nullopt;
    const std::optional<std::string> evaluated = script ? commandGivenToEval(*script) : std::nullopt;
    if (script)
        node->report.commandLine = withoutSecretsOf(*start.job, std::string(trimmed(evaluated.value_or(*script))));
    node->report.commandKey = fmt::format("program:{}:{}", m_session.id, start.serial);
    if (const ShellScript parsed = parseShell(evaluated.value_or(script.value_or(""))); parsed.commands.size() == 1)
        node->soleProgram = parsed.commands.front().arguments();
    node->event = activityOf(m_session, ActivityKind::Command, node->actor, node->report.commandLine);
    node->event->folder = start.folder;
    node->event->parentKey = parent->report.commandKey;
    if (evaluated)
        node->wholeLine = line;
    // Its parent is needed only to end with it. Otherwise nested commands would make an endless chain.
    if (!node->replacedParent)
        node->parent.reset();
    return node;
}

void ProgramTree::assignRole(const SharedNode &node, const ProgramStart &start, bool isTypedIntoShell)
{
    // An agent may be a script, which follows its interpreter.
    const std::span<const std::string> first(start.argv.data(), std::min<size_t>(start.argv.size(), 2));
    const auto namesAgent = [&](const std::string &word) {
        return (&word == first.data() || contains(word, "/")) && m_signs.programs.contains(path::name(word));
    };
    if (std::ranges::any_of(first, namesAgent))
        node->role = Node::Agent;
    else if (isInteractiveShell(start.argv) ? node->leadsTerminal || isTypedIntoShell
                                            : node->leadsTerminal && !first.empty() && !isShell(first.front()))
        node->role = Node::Launcher;
    else
        return;

    if (!isInteractiveShell(start.argv))
        node->actor = Actor::Agent;
    SharedNode command = node;
    while (command->depth > 0)
        command = command->parent;
    if (command->event) {
        command->event->startsCommands = true;
        m_changed[command->report.serial] = command;
    }
}

void ProgramTree::take(const ProgramEnd &end)
{
    const auto found = m_nodes.find(end.serial);
    if (found == m_nodes.end())
        return;
    for (SharedNode node = found->second; node; node = node->replacedParent ? node->parent : nullptr) {
        ProgramReport &report = node->report;
        report.phase = Phase::Over;
        report.duration = std::max(end.at - report.at, 0ms);
        if (const std::optional<int> status = end.waitStatus; status && node->reportsExitCode)
            report.exitCode = WIFEXITED(*status) ? WEXITSTATUS(*status) : 128 + WTERMSIG(*status);
        m_changed[report.serial] = node;
    }

    m_ended.push_back(end.serial);
    if (m_ended.size() > maxEndedRemembered) {
        m_nodes.erase(m_ended.front());
        m_ended.pop_front();
    }
}

ProgramTree::Changes ProgramTree::changes() const
{
    Changes all;
    for (const auto &[serial, node] : m_changed) {
        const ProgramReport &report = node->report;
        if (node->depth > 0)
            all.programs.push_back(report);
        if (!node->event)
            continue;

        ActivityEvent event = *node->event;
        event.at = report.at;
        event.phase = Phase::Running;
        event.source = ActivitySource::Observed;
        event.key = report.commandKey;
        all.commands.push_back(event);
        if (report.duration) {
            // The gate may have given it an earlier start, so the journal works out the duration.
            event.at += std::max(*report.duration, 1ms);
            event.phase = Phase::Ended;
            event.exitCode = report.exitCode;
            all.commands.push_back(event);
        }
        // What was left out of the command's summary is still on record.
        if (!node->wholeLine.empty()) {
            ProgramReport &whole = all.programs.emplace_back(report);
            whole.commandLine = node->wholeLine;
            whole.parentSerial = 0;
        }
    }
    return all;
}

void ProgramTree::markStored()
{
    m_changed.clear();
    std::erase_if(m_roots, [](const auto &root) { return root.first.expired(); });
}

} // namespace sandpiper::observer

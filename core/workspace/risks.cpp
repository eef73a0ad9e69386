#include "core/workspace/risks.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/workspace/path_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sandpiper {
namespace {

constexpr int risksVersion = 1;
constexpr size_t maxRiskNames = 1000;

struct RiskWords
{
    std::string_view name;
    std::string_view label;
    std::string_view explanation;
};

constexpr std::array<RiskWords, 14> riskWords = {{
    {"git-hook", "git hook", "Git runs hooks when you commit, check out, merge or push."},
    {"git-config", "git config", "Git's configuration can name programs that even “git status” runs."},
    {"ci", "CI", "CI runs this, with its secrets, once it is pushed."},
    {"editor-task", "editor", "An editor or a coding agent may run commands from this file when it opens the folder."},
    {"agent-instructions", "for agents",
     "A coding agent on your computer follows these instructions or loads this plug-in."},
    {"install-script", "install script", "Installing or building the project runs the commands in this file."},
    {"envrc", "shell setup", "A shell tool such as direnv runs this when you enter the folder."},
    {"build-script", "build script",
     "Building the project, or running one of its tasks, runs the commands in this file."},
    {"test-config", "test setup", "The test runner loads this before it runs any test."},
    {"tool-config", "tool config",
     "A linter, bundler or other tool runs the code in this file, often from within an editor."},
    {"executable", "executable", "This is a program that is new or has changed."},
    {"outside-link", "link out",
     "This link points outside the workspace. On your computer, it could lead to your own files."},
    {"dependencies", "packages", "The project runs these installed packages. Only names, sizes and times are shown."},
    {"git-ref", "git history", "Commits were made, rewritten or deleted, or another branch was checked out."},
}};

/// Only these go by a file's name. The rest are found by comparing.
Result<Risk> riskNamed(const std::string &name, const FieldReader &rule)
{
    std::vector<std::string> known;
    for (size_t place = 0; place <= static_cast<size_t>(Risk::Executable); ++place) {
        if (known.emplace_back(riskWords.at(place).name) == lowercase(name))
            return static_cast<Risk>(place);
    }
    return rule.refuse(fmt::format("the flag “{}” is not one of {}", printable(name), joined(known, ", ")));
}

/// `inside` is what follows ".git/". Submodules and linked work trees repeat the layout further down.
std::optional<Risk> riskInGitFolder(std::string_view inside)
{
    const std::string name = path::name(inside);
    if (contains("/" + std::string(inside) + "/", "/hooks/"))
        return Risk::GitHook;
    const bool configures =
        name == "config" || name == "config.worktree" || name == "commondir" || inside.ends_with("info/attributes");
    return configures ? std::optional(Risk::GitConfig) : std::nullopt;
}

} // namespace

std::string_view nameOf(Risk risk)
{
    return riskWords.at(static_cast<size_t>(risk)).name;
}

std::string_view labelOf(Risk risk)
{
    return riskWords.at(static_cast<size_t>(risk)).label;
}

std::string_view explanationOf(Risk risk)
{
    return riskWords.at(static_cast<size_t>(risk)).explanation;
}

void RiskRules::Names::add(const std::string &name, Risk risk)
{
    if (const size_t star = name.find('*'); star != std::string::npos)
        m_patterns.push_back({name.substr(0, star), name.substr(star + 1), risk});
    else
        m_exact.emplace(name, risk);
}

void RiskRules::Names::match(std::string_view name, std::optional<Risk> &worst) const
{
    const auto note = [&worst](Risk risk) { worst = std::min(risk, worst.value_or(risk)); };
    for (auto [next, last] = m_exact.equal_range(name); next != last; ++next)
        note(next->second);
    for (const auto &[start, end, risk] : m_patterns) {
        if (name.size() >= start.size() + end.size() && name.starts_with(start) && name.ends_with(end))
            note(risk);
    }
}

struct RiskRules::Document
{
    Json contents;
    std::string file;
};

Result<void> RiskRules::add(const Document &document)
{
    FieldReader top(document.contents, printable(document.file));
    top.skip("version");
    const std::vector<Json> rules = top.list("rules");
    SP_TRY(top.finish());

    size_t count = 0;
    for (size_t place = 0; place < rules.size(); ++place) {
        FieldReader rule(rules[place], fmt::format("{}, rule {}", printable(document.file), place + 1));
        const std::string flag = rule.text("flag");
        const std::array lists = {std::pair(&m_folders, rule.list("folders")), std::pair(&m_files, rule.list("files"))};
        SP_TRY(rule.finish());
        const Risk risk = SP_TRY(riskNamed(flag, rule));
        for (const auto &[names, listed] : lists) {
            for (const JsonView item : listed) {
                const std::string name = lowercase(trimmed(item.text()));
                if (!path::isPlainName(name) || std::ranges::count(name, '*') > 1
                    || name.find_first_of("?[{\\") != std::string::npos)
                    return rule.refuse(printable(toJsonText(item.copy()))
                                       + " is not a name without slashes, in which one * may stand for any text");
                if (++count > maxRiskNames)
                    return top.refuse(fmt::format("there are more than {} names", maxRiskNames));
                names->add(name, risk);
            }
        }
    }
    return {};
}

const RiskRules &RiskRules::builtIn()
{
    static const RiskRules rules = [] {
        RiskRules parsed;
        const std::string_view text =
#include "built_in_risks.inc"
            ;
        // A mistake in the file would leave later rules out, which a test would see.
        ignoreFailure(parsed.add({parseJson(text).value_or(Json()), "The built-in risks"}));
        return parsed;
    }();
    return rules;
}

Result<RiskRules> RiskRules::load(const std::string &settingsFolder)
{
    const std::string file = path::join(settingsFolder, "risks.json");
    RiskRules rules = builtIn();
    SP_TRY(rules.add({SP_TRY(readDocumentIfAny(file, risksVersion)), file}));
    return rules;
}

std::optional<Risk> RiskRules::riskOf(std::string_view file) const
{
    const std::string lower = lowercase(file);
    // A .git that is a file or a link says where the real one is.
    if (const std::optional<std::string_view> inside = partInGitFolder(lower))
        return inside->empty() ? Risk::GitConfig : riskInGitFolder(*inside);

    std::optional<Risk> worst;
    std::string_view rest = lower;
    for (size_t slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
        m_folders.match(rest.substr(0, slash), worst);
        rest.remove_prefix(slash + 1);
    }
    m_folders.match(rest, worst);
    m_files.match(rest, worst);
    return worst;
}

} // namespace sandpiper

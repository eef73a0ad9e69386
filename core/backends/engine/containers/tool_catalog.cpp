#include "core/backends/engine/containers/tool_catalog.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

namespace sandpiper::engine {
namespace {

constexpr int toolsVersion = 1;
constexpr std::string_view builtInTools =
#include "built_in_tools.inc"
    ;

using Pattern = std::shared_ptr<const RE2>;
using Condition = std::function<bool(const ContainerTraits &)>;

/// A rule matches when all its conditions do.
using Rule = std::vector<Condition>;

Result<Pattern> compilePattern(const std::string &source, const FieldReader &place)
{
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    auto pattern = std::make_shared<const RE2>(source, options);
    if (!pattern->ok())
        return place.refuse(
            fmt::format("“{}” is not a valid regular expression: {}", printable(source), printable(pattern->error())));
    return pattern;
}

Result<Rule> readRule(FieldReader fields)
{
    using Traits = ContainerTraits;
    Rule rule;
    for (const auto &[key, trait] : {std::pair("name", &Traits::name), std::pair("image", &Traits::image),
                                     std::pair("command", &Traits::command)}) {
        const std::string source = fields.text(key);
        if (source.empty())
            continue;
        const Pattern pattern = SP_TRY(compilePattern(source, fields));
        rule.emplace_back(
            [pattern, member = trait](const Traits &container) { return RE2::FullMatch(container.*member, *pattern); });
    }
    for (const auto &[key, trait] : {std::pair("labels", &Traits::labels), std::pair("env", &Traits::environment),
                                     std::pair("mounts", &Traits::mounts)}) {
        for (const auto &[name, source] : fields.textMap(key)) {
            const Pattern pattern = SP_TRY(compilePattern(source, fields));
            rule.emplace_back([pattern, member = trait, wanted = name](const Traits &container) {
                const auto found = (container.*member).find(wanted);
                return found != (container.*member).end() && RE2::FullMatch(found->second, *pattern);
            });
        }
    }
    SP_TRY(fields.finish());
    if (rule.empty())
        return fields.refuse("there is nothing to match, so it would match every container");
    return rule;
}

} // namespace

struct ToolCatalog::Tool
{
    std::string name;
    std::string blindSpot;
    std::string tenantLabel;
    std::string ownerLabel;
    Pattern workDir; ///< Matched against the targets of mounts.
    std::vector<Rule> rules;

    [[nodiscard]] bool started(const ContainerTraits &container) const
    {
        const auto holds = [&container](const Condition &condition) { return condition(container); };
        return std::ranges::any_of(rules, [&holds](const Rule &rule) { return std::ranges::all_of(rule, holds); });
    }
};

namespace {

Result<ToolCatalog::Tool> readTool(const Json &entry, const std::string &place)
{
    FieldReader fields(entry, place);
    ToolCatalog::Tool tool{fields.text("name"), fields.text("blind_spot"), fields.text("tenant_label"),
                           fields.text("owner_label")};
    tool.workDir = SP_TRY(compilePattern(fields.text("work_dir"), fields));
    for (const Json &rule : fields.list("match")) {
        Rule read = SP_TRY(readRule({rule, fmt::format("{}, match {}", place, tool.rules.size() + 1)}));
        tool.rules.push_back(std::move(read));
    }
    SP_TRY(fields.finish());
    if (tool.name.empty() || tool.rules.empty())
        return fields.refuse("both “name” and “match” are needed");
    return tool;
}

Result<std::vector<ToolCatalog::Tool>> readTools(const Json &document, const std::string &file)
{
    FieldReader top(document, file);
    top.skip("version");
    std::vector<ToolCatalog::Tool> tools;
    for (const Json &entry : top.list("tools")) {
        ToolCatalog::Tool tool = SP_TRY(readTool(entry, fmt::format("{}, tool {}", file, tools.size() + 1)));
        tools.push_back(std::move(tool));
    }
    SP_TRY(top.finish());
    return tools;
}

std::string workDirOf(const ContainerTraits &container, const Pattern &toolsOwn)
{
    const std::string declared = path::resolve("/", container.workingDir);
    for (const auto &[target, source] : container.mounts) {
        if (toolsOwn && RE2::FullMatch(target, *toolsOwn))
            return path::isWithin(declared, target) ? declared : path::resolve("/", target);
    }
    return declared == "/" && container.mounts.contains("/workspace") ? "/workspace" : declared;
}

} // namespace

ToolCatalog::ToolCatalog() = default;
ToolCatalog::~ToolCatalog() = default;

std::shared_ptr<const ToolCatalog> ToolCatalog::load(const Folders &folders)
{
    static const std::vector<Tool> builtIn = readTools(Json::parse(builtInTools), "the built-in tools").value();

    const std::string file = path::join(folders.settings, "tools.json");
    const Result<std::vector<Tool>> users =
        readDocument(file, toolsVersion).and_then([&file](const Json &document) { return readTools(document, file); });

    auto catalog = std::make_shared<ToolCatalog>();
    if (users)
        catalog->m_tools = *users;
    else if (!failedWith(users, ErrorKind::NotFound))
        catalog->m_problem = users.error();
    catalog->m_tools.insert(catalog->m_tools.end(), builtIn.begin(), builtIn.end());
    return catalog;
}

Recognition ToolCatalog::recognise(const ContainerTraits &container) const
{
    for (const Tool &tool : m_tools) {
        if (!tool.started(container))
            continue;
        const auto label = [&container](const std::string &key) {
            const auto found = container.labels.find(key);
            return found == container.labels.end() ? "" : found->second;
        };
        return {tool.name, label(tool.tenantLabel), workDirOf(container, tool.workDir), tool.blindSpot,
                parseInteger<int>(label(tool.ownerLabel))};
    }
    return {.workDir = workDirOf(container, nullptr)};
}

} // namespace sandpiper::engine

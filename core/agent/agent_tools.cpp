#include "core/agent/agent_tools.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

struct Tool
{
    Result<ToolReply> (*use)(const ToolUse &);
    ToolOperation operation;
    std::optional<Ability> needs;
};

const std::map<std::string, Tool> &allTools()
{
    using enum ToolOperation;
    static const std::map<std::string, Tool> all = {
        {"ls", {tools::list, List}},
        {"read_file", {tools::read, Read}},
        {"write_file", {tools::write, Write}},
        {"edit_file", {tools::edit, Edit}},
        {"hashline_edit", {tools::editLines, Edit}},
        {"glob", {tools::glob, Glob}},
        {"grep", {tools::grep, Grep}},
        {"execute", {tools::execute, Execute, Ability::Commands}},
        {"run_in_background", {tools::startJob, Execute, Ability::Background}},
        {"read_output", {tools::readJob, Execute, Ability::Background}},
        {"kill_shell", {tools::killJob, Execute, Ability::Background}},
        {"list_shells", {tools::listJobs, Execute, Ability::Background}},
    };
    return all;
}

const Json &toolDescriptions()
{
    static const Json descriptions = Json::parse(
#include "built_in_agent_tools.inc"
    );
    return descriptions;
}

/// As in pydantic-ai-backend, a default of deny takes away the tools that change things, whatever the rules allow.
bool isTakenAway(const Tool &tool, const Ruleset &ruleset)
{
    using enum ToolOperation;
    const bool changesThings = tool.operation == Write || tool.operation == Edit || tool.operation == Execute;
    const OperationRules own = ruleset.rulesFor(tool.operation);
    const auto denies = [](const PermissionRule &rule) { return rule.action == Permission::Deny; };
    return own.otherwise == Permission::Deny && (changesThings || std::ranges::all_of(own.rules, denies));
}

/// Converts a value to the schema's type. Models often put a number in quotes, or an id without them.
Json coerced(const Json &value, const std::string &type)
{
    if (const auto number = parseInteger<std::int64_t>(JsonView(value).text()); number && type == "integer")
        return *number;
    if (value.is_number_float() && type == "integer" && std::abs(value.get<double>()) < 1e15
        && value == std::floor(value.get<double>()))
        return value.get<std::int64_t>();
    if (type == "boolean" && (value == "true" || value == "false"))
        return value == "true";
    return value.is_number_integer() && type == "string" ? Json(toJsonText(value)) : value;
}

Result<void> checkArgument(const std::string &name, const Json &value, const Json &schema)
{
    const auto refuse = [&name](const std::string &what) {
        return fail(ErrorKind::Invalid, fmt::format("{} must be {}.", name, what));
    };
    const JsonView terms = schema;
    const std::string type = terms["type"].text();
    if (type == "boolean" && !value.is_boolean())
        return refuse("true or false");
    if (type == "string" && !value.is_string())
        return refuse("a string");
    if (terms.has("minLength") && JsonView(value).text().empty())
        return refuse("at least one character");
    const std::int64_t minimum = terms["minimum"].integer().value_or(0);
    const std::int64_t maximum = terms["maximum"].integer().value_or(INT32_MAX);
    if (const auto number = JsonView(value).integer(); type == "integer" && (number < minimum || number > maximum))
        return refuse(fmt::format("a whole number from {} to {}", minimum, maximum));
    if (terms.has("enum") && std::ranges::count(terms["enum"].texts(), JsonView(value).text()) == 0)
        return refuse("one of " + joined(terms["enum"].texts(), ", "));
    return {};
}

/// Checks the arguments, and fills in the schema's defaults.
Result<Json> checkedArguments(const Json &given, const Json &schema)
{
    if (!given.is_object() && !given.is_null())
        return fail(ErrorKind::Invalid, "The arguments must be an object.");
    const Json &known = schema.at("properties");
    Json checked = Json::object();
    for (const auto &[name, terms] : known.items()) {
        if (terms.contains("default"))
            checked[name] = terms["default"];
    }
    for (const auto &[name, value] : given.items()) {
        if (!known.contains(name))
            return fail(ErrorKind::Invalid, "This tool has no argument “" + printable(name) + "”.");
        if (value.is_null())
            continue;
        checked[name] = coerced(value, known[name].at("type"));
        SP_TRY(checkArgument(name, checked[name], known[name]));
    }
    for (const std::string &name : JsonView(schema)["required"].texts()) {
        if (!checked.contains(name))
            return fail(ErrorKind::Invalid, name + " is missing.");
    }
    return checked;
}

Failure unavailable(const Error &why)
{
    return fail(ErrorKind::Unreachable, why.message, why.detail);
}

/// The message begins in one of three ways, because a model should fix a mistake, accept a refusal and report a fault.
std::string failureForModel(const Error &error)
{
    using enum ErrorKind;
    if (error.reason == ErrorReason::NotApproved)
        return error.message + " Do not work around it.";
    if (isRefusal(error) || error.kind == ReadOnly)
        return (isRefusal(error) ? "" : "Permission denied. ") + error.message
               + " The operator has decided this: do not retry it or work around it.";
    if (error.kind == Unreachable || error.kind == TimedOut || error.kind == Cancelled)
        return "Unavailable: " + error.message + " Your call is not at fault.";
    return "Error: " + error.text();
}

} // namespace

AgentTools::AgentTools(AgentPlace place, Guard &guard)
    : m_place(std::move(place))
    , m_guard(guard)
{}

std::string AgentTools::instructions() const
{
    std::string text =
        fmt::format("These tools work in {}. Relative paths and commands start at {}. An operator's rules govern each "
                    "call, and some wait for a person. A result that begins \"Error\" is a mistake that you can fix. "
                    "One that begins \"Permission denied\" is final, unless it says that nobody answered.",
                    m_place.session().address(), printable(m_place.session().workDir));
    if (!m_place.prefixes().empty())
        text += " Other workspaces are mounted at " + printable(joined(m_place.prefixes(), ", "))
                + ", for the file tools only: commands do not see them.";
    return text;
}

Json AgentTools::offered()
{
    const Result<std::shared_ptr<const RuleJudge>> judge = m_guard.judge();
    Json offer = Json::array();
    for (const Json &description : toolDescriptions()) {
        const Tool &tool = allTools().at(description.at("name"));
        const bool canServe = !tool.needs || m_place.session().abilities.has(*tool.needs);
        if (canServe && !(judge && isTakenAway(tool, (*judge)->ruleset())))
            offer.push_back(description);
    }
    return offer;
}

bool AgentTools::knows(const std::string &name)
{
    return allTools().contains(name);
}

Result<ToolReply> AgentTools::carryOut(const std::string &name, const Json &arguments, const Call &call)
{
    const Tool &tool = allTools().at(name);
    const auto description =
        std::ranges::find_if(toolDescriptions(), [&name](const Json &one) { return one.at("name") == name; });
    const Json checked = SP_TRY(checkedArguments(arguments, description->at("inputSchema")));
    const Result<AgentPlace::Reached> place = m_place.reach(call.within(5min));
    if (!place)
        return unavailable(place.error());
    if (isTakenAway(tool, SP_TRY(m_guard.judge())->ruleset())) {
        const std::string target = JsonView(checked)[checked.contains("path") ? "path" : "command"].text();
        const Decision denial{Permission::Deny, fmt::format("the default for {}", nameOf(tool.operation))};
        SP_TRY(m_guard.settle({tool.operation, target.empty() ? name : target, denial}, place->context, call));
    }
    if (const Result<void> able = tool.needs ? place->session->info().can(*tool.needs) : Result<void>(); !able)
        return unavailable(able.error());

    constexpr Milliseconds maxFileWorkTime = 5min;
    GuardedWorkspace workspace(*place->files, &m_guard, place->context,
                               call.within(m_guard.approvalTimeout() + maxFileWorkTime));
    workspace.setFindsLookalikes(true);
    return tool.use({checked, workspace, place->session, m_memory, call});
}

Json AgentTools::use(const std::string &name, const Json &arguments, const Call &call)
{
    const Result<ToolReply> reply = carryOut(name, arguments, call);
    Json content = {{"type", "text"}, {"text", reply ? reply->text : failureForModel(reply.error())}};
    if (reply && !reply->imageType.empty())
        content = {{"type", "image"}, {"data", encodeBase64(reply->image)}, {"mimeType", reply->imageType}};
    return {{"content", Json::array({content})}, {"isError", !reply}};
}

} // namespace sandpiper

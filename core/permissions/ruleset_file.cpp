#include "core/permissions/ruleset_file.h"

#include "core/base/formats/document.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

constexpr int rulesetVersion = 1;

/// Keys in lower case. FieldReader will not do, because blanks around a pattern are part of it.
using RulesetFields = std::map<std::string, Json>;

Failure unfitRuleset(const std::string &place, const std::string &problem)
{
    return fail(ErrorKind::Invalid, fmt::format("In {}: {}", place, problem));
}

Result<RulesetFields> fieldsOf(const Json &object, const std::string &place)
{
    if (!object.is_object())
        return unfitRuleset(place, "A JSON object in { } is expected.");
    RulesetFields fields;
    for (const auto &[key, value] : object.items()) {
        if (!value.is_null() && !fields.emplace(lowercase(trimmed(key)), value).second)
            return unfitRuleset(place, "“" + printable(key) + "” is given twice.");
    }
    return fields;
}

Result<std::string> takeText(RulesetFields &fields, const std::string &key, std::optional<std::string> usual,
                             const std::string &place)
{
    const auto field = fields.extract(key);
    if (field ? !field.mapped().is_string() : !usual)
        return unfitRuleset(place, "“" + key + "” must be given, as text.");
    return field ? field.mapped().get<std::string>() : *usual;
}

Result<Permission> takePermission(RulesetFields &fields, const std::string &key, std::optional<std::string> usual,
                                  const std::string &place)
{
    const Result<Permission> permission = permissionNamed(SP_TRY(takeText(fields, key, std::move(usual), place)));
    return permission ? permission : unfitRuleset(place, permission.error().message);
}

Result<void> checkAllTaken(const RulesetFields &fields, const std::string &place)
{
    if (!fields.empty())
        return unfitRuleset(place, "“" + printable(fields.begin()->first) + "” is not a known setting.");
    return {};
}

Result<PermissionRule> readPermissionRule(const Json &object, const std::string &place)
{
    RulesetFields fields = SP_TRY(fieldsOf(object, place));
    PermissionRule rule;
    rule.pattern = SP_TRY(takeText(fields, "pattern", std::nullopt, place));
    rule.action = SP_TRY(takePermission(fields, "action", std::nullopt, place));
    rule.description = SP_TRY(takeText(fields, "description", "", place));
    SP_TRY(checkAllTaken(fields, place));
    if (rule.pattern.size() > maxPatternLength)
        return unfitRuleset(place, fmt::format("A pattern can be at most {} bytes.", maxPatternLength));
    return rule;
}

Result<OperationRules> readOperationRules(const Json &object, const std::string &place)
{
    RulesetFields fields = SP_TRY(fieldsOf(object, place));
    OperationRules own{SP_TRY(takePermission(fields, "default", "allow", place))};
    const auto listed = fields.extract("rules");
    const Json rules = listed ? listed.mapped() : Json::array();
    if (!rules.is_array() || rules.size() > maxRules)
        return unfitRuleset(place, fmt::format("“rules” must be a list in [ ] of at most {}.", maxRules));
    for (const Json &rule : rules)
        own.rules.push_back(SP_TRY(readPermissionRule(rule, fmt::format("{}, rule {}", place, own.rules.size() + 1))));
    SP_TRY(checkAllTaken(fields, place));
    return own;
}

Result<Ruleset> rulesetIn(const Json &document, const std::string &place)
{
    RulesetFields fields = SP_TRY(fieldsOf(document, place));
    // pydantic-ai-backend writes no version, and ignores ours.
    if (fields.erase("version") > 0)
        SP_TRY(checkVersion(document, place, rulesetVersion));
    Ruleset ruleset{SP_TRY(takePermission(fields, "default", "ask", place))};
    for (const auto &[key, value] : fields) {
        const Result<ToolOperation> operation = operationNamed(key);
        if (!operation)
            return unfitRuleset(place, operation.error().message);
        ruleset.operations[*operation] = SP_TRY(readOperationRules(value, fmt::format("{}, {}", place, key)));
    }
    return ruleset;
}

} // namespace

Result<Ruleset> readRuleset(const std::string &file)
{
    return rulesetIn(SP_TRY(readJsonFile(file)), printable(file));
}

Result<Ruleset> parseRuleset(std::string_view text, const std::string &place)
{
    if (text.size() > mebibyte)
        return unfitRuleset(place, "A ruleset can be at most " + formatSize(mebibyte) + ".");
    return rulesetIn(SP_TRY(parseJsonStrictly(text)), place);
}

std::string rulesetAsJson(const Ruleset &ruleset)
{
    using Ordered = nlohmann::ordered_json;
    Ordered document = {{"version", rulesetVersion}, {"default", nameOf(ruleset.otherwise)}};
    for (const auto &[operation, own] : ruleset.operations) {
        Ordered rules = Ordered::array();
        for (const PermissionRule &rule : own.rules)
            rules.push_back(
                {{"pattern", rule.pattern}, {"action", nameOf(rule.action)}, {"description", rule.description}});
        document[std::string(nameOf(operation))] = {{"default", nameOf(own.otherwise)}, {"rules", rules}};
    }
    return document.dump(2, ' ', false, Ordered::error_handler_t::replace) + "\n";
}

} // namespace sandpiper

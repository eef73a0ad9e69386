#include "core/base/formats/json.h"
#include "core/base/text.h"
#include "core/service/served_policy.h"

#include <fmt/format.h>

namespace sandpiper::service {
namespace {

using RuntimeEntries = std::vector<std::pair<std::string, Json>>;

Failure unfitRuntimes(const std::string &why)
{
    return fail(ErrorKind::Invalid, why, {}, "Write it like py=python:3.12-slim,data=@python-datascience;mem_limit=4g");
}

Json sourceEntry(std::string_view source)
{
    return source.starts_with('@') ? Json{{"runtime", source.substr(1)}} : Json{{"image", source}};
}

Result<RuntimeEntries> entriesInList(std::string_view listed)
{
    RuntimeEntries entries;
    for (const std::string &item : split(listed, ',')) {
        const size_t before = entries.size();
        for (const std::string &part : split(item, ';')) {
            const size_t sign = part.find('=');
            const std::string key(trimmed(std::string_view(part).substr(0, sign)));
            if (trimmed(part).empty())
                continue;
            if (sign == std::string::npos || key.empty())
                return unfitRuntimes("“" + printable(trimmed(part)) + "” is not NAME=VALUE.");
            const std::string_view value = trimmed(std::string_view(part).substr(sign + 1));
            if (entries.size() == before)
                entries.emplace_back(key, sourceEntry(value));
            else
                entries.back().second[lowercase(key)] = value;
        }
    }
    return entries;
}

Result<RuntimeEntries> entriesInJson(std::string_view listed)
{
    if (const Result<Json> parsed = parseJsonStrictly(listed); !parsed || !parsed->is_object())
        return fail(ErrorKind::Invalid, "It is not a JSON object.", parsed ? "" : parsed.error().detail);
    // The first is the default, so their order matters.
    const auto ordered = nlohmann::ordered_json::parse(listed);
    RuntimeEntries entries;
    for (const auto &[alias, entry] : ordered.items())
        entries.emplace_back(alias,
                             entry.is_string() ? sourceEntry(entry.get<std::string>()) : Json::parse(entry.dump()));
    return entries;
}

/// pydantic-ai-backend's RuntimeConfig, as far as a Runtime can say it.
Result<void> takeDescribed(const Json &config, ServedRuntime &served)
{
    static const std::set<std::string> understood = {"name",       "description", "image",           "base_image",
                                                     "packages",   "env_vars",    "package_manager", "work_dir",
                                                     "cache_image"};
    for (const auto &[key, value] : config.items()) {
        if (!understood.contains(key) && !value.empty())
            return fail(ErrorKind::Invalid, "A runtime's “" + printable(key) + "” is not supported.", {},
                        "Build the image yourself, and name it.");
    }
    const JsonView given = config;
    Runtime &runtime = served.image;
    runtime = {given["name"].text(), given["description"].text(), given["image"].text()};
    served.environment = given["env_vars"].textMap();
    if (!runtime.base.empty())
        return checkRuntime(runtime);
    runtime.base = given["base_image"].text();
    const std::map<std::string, std::vector<std::string> *> lists = {
        {"", &runtime.pip}, {"pip", &runtime.pip}, {"npm", &runtime.npm}, {"apt", &runtime.system}};
    if (!lists.contains(given["package_manager"].text()))
        return fail(ErrorKind::Invalid, "A package manager is pip, npm or apt.");
    *lists.at(given["package_manager"].text()) = given["packages"].texts();
    return checkRuntime(runtime);
}

Result<void> addRuntime(const std::string &alias, const Json &entry, const RuntimeStore &known, Settings &settings)
{
    const JsonView given = entry;
    if (given["image"].isNull() == given["runtime"].isNull())
        return fail(ErrorKind::Invalid, "It needs an image or a runtime, and not both.");
    ServedRuntime served{{.name = alias, .base = given["image"].text()}, !given["runtime"].isNull()};
    if (given["runtime"].isText())
        served.image = SP_TRY(known.load(given["runtime"].text()));
    else
        SP_TRY(served.isBuilt ? takeDescribed(entry["runtime"], served) : checkImageName(served.image.base));

    for (const auto &[key, value] : entry.items()) {
        const std::string text = value.is_string() ? value.get<std::string>() : toJsonText(value);
        const Result<PolicyKey> limit = PolicyKey::parse(fmt::format("runtimes.{}.{}", alias, key));
        if (value.is_null() || key == "image" || key == "runtime")
            continue;
        if (key == "description")
            served.image.description = text;
        else if (key == "network_mode" || key == "oci_runtime")
            (key == "network_mode" ? served.network : served.ociRuntime) = text;
        else if (limit)
            settings.policy[limit->text()] = SP_TRY(settingFromText(*limit, text));
        else
            return fail(ErrorKind::Invalid, "A runtime has no “" + printable(key) + "”.");
    }
    if (!settings.runtimes.emplace(alias, served).second)
        return fail(ErrorKind::Invalid, "It is listed twice.");
    return {};
}

} // namespace

Result<void> addRuntimes(std::string_view listed, const RuntimeStore &known, Settings &settings)
{
    const bool isJson = listed.starts_with('{') || listed.starts_with('[');
    const RuntimeEntries entries = SP_TRY(isJson ? entriesInJson(listed) : entriesInList(listed));
    if (entries.empty() || entries.front().first.empty())
        return unfitRuntimes("It names no runtime.");
    for (const auto &[alias, entry] : entries) {
        if (const Result<void> added = addRuntime(alias, entry, known, settings); !added)
            return fail(ErrorKind::Invalid, "For " + printable(alias) + ": " + added.error().text());
    }
    settings.policy["default_runtime"] = entries.front().first;
    return {};
}

} // namespace sandpiper::service

#include "core/service/served_policy.h"

#include "core/base/text.h"
#include "core/policy/policy_json.h"
#include "core/service/wire.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace sandpiper::service {
namespace {

/// The console's form refuses some values that the protocol allows, such as a limit of 0 to drain a service.
PolicyField asServed(PolicyField field)
{
    if (field.name.starts_with("max_") || field.name == "idle_timeout")
        field.minimum = field.name == "max_read_bytes" ? 1 : 0;
    return field;
}

Result<void> addChange(const std::string &name, const std::string &runtime, const Json &given, PolicyValues &changes)
{
    std::vector<std::string> place = {"body", name};
    if (!runtime.empty())
        place.insert(place.begin() + 1, {"runtimes", runtime});
    const auto field = std::ranges::find(policyFields(), name, &PolicyField::name);
    if (field == policyFields().end() || (!runtime.empty() && !field->perRuntime))
        return unfitField(place, "This is not a setting that can be changed.");
    const PolicyKey key{&*field, runtime};
    const bool isAlias = field->kind == PolicyKind::RuntimeAlias;
    if (given.is_structured() || given.is_boolean() || (isAlias && given.is_number()))
        return unfitField(place, isAlias ? "It must be text." : "It must be a number or a size.");
    const std::string text = given.is_number() ? toJsonText(given) : JsonView(given).text();
    const Result<PolicyValue> value = isAlias ? PolicyValue(text) : settingFromText(key, text);
    if (!value)
        return unfitField(place, value.error().text());
    changes[key.text()] = *value;
    return {};
}

Result<PolicyValues> changesIn(const Json &update, const Settings &settings)
{
    if (!update.is_object())
        return unfitField({"body"}, "It must be a JSON object.");
    PolicyValues changes;
    for (const auto &[name, given] : update.items()) {
        if (name != "runtimes")
            SP_TRY(addChange(name, {}, given, changes));
    }
    const Json runtimes = update.value("runtimes", Json());
    if (!runtimes.is_null() && (!runtimes.is_object() || !std::ranges::all_of(runtimes, &Json::is_object)))
        return unfitField({"body", "runtimes"}, "It must be an object of objects.");
    for (const auto &[alias, limits] : runtimes.items()) {
        if (!settings.runtimes.contains(alias))
            return noSuchRuntime(alias, settings);
        for (const auto &[name, given] : limits.items())
            SP_TRY(addChange(name, alias, given, changes));
    }
    return changes;
}

Json storedForm(const PolicyValues &values, const std::string &key)
{
    return values.contains(key) ? storedPolicyValue(values.at(key)) : Json();
}

Json runtimeToJson(const std::string &alias, const Settings &settings, const PolicyValues &values, bool hasImages)
{
    const ServedRuntime &runtime = settings.runtimes.at(alias);
    PolicyValues limits;
    for (const PolicyField &field : policyFields()) {
        if (field.perRuntime)
            limits[std::string(field.name)] = PolicyKey{&field, alias}.effectiveIn(values);
    }
    const Runtime &image = runtime.image;
    Json described = policyToJson(limits);
    described.update({{"alias", alias},
                      {"image", runtime.isBuilt ? fmt::format("{} + {} package(s)", image.base, image.packages().size())
                                                : image.base},
                      {"description", image.description.empty() ? image.base : image.description},
                      {"builds", runtime.isBuilt},
                      {"network_mode", orNull(runtime.network.value_or(settings.network))},
                      {"oci_runtime", orNull(runtime.ociRuntime.value_or(settings.ociRuntime))}});
    if (!hasImages)
        described.update({{"image", ""}, {"description", "The programs of the service's computer"}, {"builds", false}});
    return described;
}

} // namespace

Result<PolicyValue> settingFromText(const PolicyKey &key, const std::string &text)
{
    const PolicyField field = asServed(*key.field);
    const PolicyKey served{&field, key.runtime};
    // read() takes what people type, and so not every way that a program may write a number.
    const Json number = field.kind == PolicyKind::RuntimeAlias ? Json() : parseJson(text).value_or(Json());
    if (!text.empty() && !number.is_number())
        return served.read(text);
    PolicyValue value = text.empty() ? PolicyValue() : number.get<double>();
    SP_TRY(served.check(value));
    return value;
}

Result<void> checkPolicy(const PolicyValues &values, const Settings &settings)
{
    if (!settings.runtimes.contains(defaultRuntimeIn(values)))
        return noSuchRuntime(defaultRuntimeIn(values), settings);
    if (policyNumber(values, "evict_idle_after") && !settings.keepsFiles())
        return fail(ErrorKind::Invalid,
                    "evict_idle_after needs SANDBOXD_WORKSPACE_ROOT: hibernating would lose files.");
    return {};
}

Failure noSuchRuntime(const std::string &alias, const Settings &settings)
{
    return fail(ErrorKind::Invalid, fmt::format("There is no runtime “{}”. There are: {}.", printable(alias),
                                                fmt::join(std::views::keys(settings.runtimes), ", ")));
}

ServedPolicy::ServedPolicy(const Settings &settings, StateStore &store)
    : m_settings(settings)
    , m_store(store)
    , m_values(std::make_shared<const PolicyValues>(settings.policy))
{}

Result<void> ServedPolicy::restore()
{
    const std::string text = SP_TRY(m_store.value("policy"));
    const Json stored = text.empty() ? Json::object() : SP_TRY(parseJson(text));
    PolicyValues restored = m_settings.policy;
    Json kept = Json::object();
    for (const auto &[name, change] : stored.items()) {
        const Result<PolicyKey> key = PolicyKey::parse(name);
        if (!key || change.value("was", Json()) != storedForm(m_settings.policy, name))
            continue;
        PolicyValues tried = restored;
        tried[name] = policyValueIn(JsonView(change)["is"], *key->field);
        if (!checkPolicy(tried, m_settings))
            continue;
        restored = tried;
        kept[name] = change;
    }
    m_values = std::make_shared<const PolicyValues>(restored);
    return m_store.setValue("policy", toJsonText(kept));
}

Result<void> ServedPolicy::change(const Json &update)
{
    const std::scoped_lock changing(m_changing);
    PolicyValues wanted = SP_TRY(changesIn(update, m_settings));
    const std::shared_ptr<const PolicyValues> present = values();
    wanted.insert(present->begin(), present->end());
    SP_TRY(checkPolicy(wanted, m_settings));

    Json stored = Json::object();
    for (const std::string &key : std::views::keys(wanted)) {
        if (storedForm(wanted, key) != storedForm(m_settings.policy, key))
            stored[key] = {{"was", storedForm(m_settings.policy, key)}, {"is", storedForm(wanted, key)}};
    }
    SP_TRY(m_store.setValue("policy", toJsonText(stored)));
    const std::scoped_lock lock(m_mutex);
    m_values = std::make_shared<const PolicyValues>(std::move(wanted));
    return {};
}

std::shared_ptr<const PolicyValues> ServedPolicy::values() const
{
    const std::scoped_lock lock(m_mutex);
    return m_values;
}

std::optional<std::int64_t> ServedPolicy::count(std::string_view name) const
{
    const std::optional<double> number = policyNumber(*values(), name);
    return number ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
}

std::optional<Milliseconds> ServedPolicy::duration(std::string_view name) const
{
    const std::optional<std::int64_t> seconds = count(name);
    return seconds ? std::optional<Milliseconds>(1s * *seconds) : std::nullopt;
}

Json ServedPolicy::toJson(bool hasImages) const
{
    const std::shared_ptr<const PolicyValues> present = values();
    Json policy = policyToJson(*present);
    policy["runtimes"] = Json::array();
    for (const std::string &alias : std::views::keys(m_settings.runtimes))
        policy["runtimes"].push_back(runtimeToJson(alias, m_settings, *present, hasImages));
    policy.update({{"network_mode", orNull(m_settings.network)},
                   {"oci_runtime", orNull(m_settings.ociRuntime)},
                   {"work_dir", m_settings.workDir},
                   {"persist_containers", m_settings.keepsContainers},
                   {"sandbox_uid", orNull(m_settings.sandboxUser)},
                   {"prewarm", m_settings.prewarms},
                   {"buildkit", false},
                   {"native_files", m_settings.readsNatively()},
                   {"native_writes", m_settings.writesNatively()},
                   {"native_realpath", m_settings.readsNatively()}});
    return policy;
}

} // namespace sandpiper::service

#include "core/store/preferences.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/store/journal.h"

#include <fmt/format.h>

#include <algorithm>

namespace sandpiper {
namespace {

constexpr int preferencesVersion = 3;
constexpr std::string_view preferencesName = "preferences.json";
constexpr std::uint64_t minDiskBudget = 16 * mebibyte;

Result<std::vector<ThresholdRule>> thresholdsIn(const std::vector<Json> &entries, const std::string &file)
{
    std::vector<ThresholdRule> rules;
    for (const Json &entry : entries) {
        FieldReader fields(entry, fmt::format("{}, threshold {}", file, &entry - entries.data() + 1));
        ThresholdRule rule{fields.text("host"), fields.text("tenant")};
        for (const std::string_view key : ThresholdRule::keys) {
            if (const Result<void> set = rule.set(key, fields.text(key)); !set)
                return fail(ErrorKind::Malformed,
                            fields.refuse(fmt::format("“{}” cannot be used", key)).value().message, {},
                            set.error().text());
        }
        SP_TRY(fields.finish());
        if (!ruleFor(rules, rule.host, rule.tenant).isEmpty())
            return fields.refuse("an earlier one is for the same host and tenant");
        putRule(rules, std::move(rule));
    }
    return rules;
}

Json thresholdsAsJson(const std::vector<ThresholdRule> &rules)
{
    Json entries = Json::array();
    for (const ThresholdRule &rule : rules) {
        std::map<std::string, std::string> entry = {{"host", rule.host}, {"tenant", rule.tenant}};
        for (const std::string_view key : ThresholdRule::keys)
            entry.emplace(key, rule.text(key));
        std::erase_if(entry, [](const auto &field) { return field.second.empty(); });
        entries.push_back(entry);
    }
    return entries;
}

Result<Preferences> preferencesIn(const Json &document, const std::string &file)
{
    FieldReader fields(document, file);
    fields.skip("version");
    const std::string theme = lowercase(fields.text("theme"));
    const std::vector<Json> muted = fields.list("muted_alerts");
    const Result<std::optional<std::chrono::days>> retention = parseRetention(fields.text("keep_activity"));
    const std::string recorder = lowercase(fields.text("recorder"));
    const Result<std::uint64_t> budget = parseDiskBudget(fields.text("disk_budget"));
    const std::vector<Json> thresholds = fields.list("thresholds");
    const std::map<std::string, std::string> filters = fields.lowercaseTextMap("filters");
    SP_TRY(fields.finish());
    if (!retention)
        return fields.refuse(
            fmt::format("“keep_activity” is not “for ever”, or “{} days” or more", Journal::maxCatchUpTime / 24h));

    if (!recorder.empty() && recorder != "on" && recorder != "off")
        return fields.refuse("“recorder” is not on or off");
    if (!budget)
        return fields.refuse("“disk_budget” is not a size of " + formatSize(minDiskBudget)
                             + " or more, such as “2 GiB”");
    Preferences preferences{.keepsActivityFor = *retention,
                            .recordsInBackground = recorder != "off",
                            .diskBudget = *budget,
                            .savedFilters = filters};
    preferences.thresholds = SP_TRY(thresholdsIn(thresholds, file));
    if (!theme.empty())
        preferences.theme = std::ranges::find(Preferences::themes, theme) - Preferences::themes.begin();
    if (preferences.theme == Preferences::themes.size())
        return fields.refuse("“theme” is not desktop, light or dark");
    for (const JsonView name : muted) {
        const std::optional<Alert::Kind> kind = alertKindNamed(lowercase(trimmed(name.text())));
        if (!kind)
            return fields.refuse("“" + printable(name.text()) + "” is not a kind of alert");
        preferences.mutedAlerts.insert(*kind);
    }
    return preferences;
}

} // namespace

Result<Preferences> loadPreferences(const std::string &settingsFolder)
{
    const std::string file = path::join(settingsFolder, preferencesName);
    return preferencesIn(SP_TRY(readDocumentIfAny(file, preferencesVersion)), file);
}

Result<void> editPreferences(const std::string &settingsFolder,
                             const std::function<Result<void>(Preferences &)> &change, const Call &call)
{
    const std::string file = path::join(settingsFolder, preferencesName);
    const auto replace = [&](Json &document) -> Result<void> {
        Preferences preferences = SP_TRY(preferencesIn(document, file));
        SP_TRY(change(preferences));
        Json muted = Json::array();
        for (const Alert::Kind kind : preferences.mutedAlerts)
            muted.push_back(nameOf(kind));
        const std::optional<std::chrono::days> days = preferences.keepsActivityFor;
        document = {{"theme", Preferences::themes.at(preferences.theme)},
                    {"muted_alerts", muted},
                    {"keep_activity", days ? counted(days->count(), "day") : "for ever"},
                    {"recorder", preferences.recordsInBackground ? "on" : "off"},
                    {"disk_budget", formatSize(preferences.diskBudget)},
                    {"thresholds", thresholdsAsJson(preferences.thresholds)},
                    {"filters", preferences.savedFilters}};
        return {};
    };
    return editDocument(file, preferencesVersion, replace, call);
}

Result<void> savePreferences(const std::string &settingsFolder, const Preferences &preferences, const Call &call)
{
    const auto replace = [&preferences](Preferences &stored) -> Result<void> {
        stored = preferences;
        return {};
    };
    return editPreferences(settingsFolder, replace, call);
}

Result<std::optional<std::chrono::days>> parseRetention(std::string_view text)
{
    const std::string words = lowercase(trimmed(text));
    if (words.empty() || words == "for ever" || words == "forever")
        return std::nullopt;
    const size_t end = std::min(words.find_first_not_of("0123456789"), words.size());
    const std::string_view unit = trimmed(std::string_view(words).substr(end));
    const std::chrono::days days(parseInteger<std::uint16_t>(words.substr(0, end)).value_or(0));
    // Events that a host still remembers would come back after a shorter time.
    if (days < Journal::maxCatchUpTime || !std::string_view("days").starts_with(unit))
        return fail(ErrorKind::Invalid,
                    fmt::format("Activity is kept for ever, or for {} days or more.", Journal::maxCatchUpTime / 24h));
    return days;
}

Result<std::uint64_t> parseDiskBudget(std::string_view text)
{
    Result<std::uint64_t> size = trimmed(text).empty() ? Preferences().diskBudget : parseSize(text);
    if (size.value_or(0) < minDiskBudget)
        return fail(ErrorKind::Invalid,
                    "The disk budget must be a size of " + formatSize(minDiskBudget) + " or more, such as 2 GiB.");
    return size;
}

} // namespace sandpiper

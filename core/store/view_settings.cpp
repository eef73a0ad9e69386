#include "core/store/view_settings.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"
#include "core/base/system/damaged_files.h"

namespace sandpiper {
namespace {

constexpr int viewSettingsVersion = 2;
constexpr std::string_view viewSettingsName = "view.json";

constexpr std::int64_t narrowestColumn = 24;
constexpr std::int64_t widestColumn = 2000;

/// Version 1 had one set of columns for tables with agents and one for those without, and no agent's columns on a
/// service's page. A set that its user never changed gives way to the new default.
void upgradeColumns(JsonView stored, ViewSettings &settings)
{
    const std::vector<std::string> withAgents = stored["hidden_agent_columns"].texts();
    if (stored["hidden_agent_columns"].isList() && !std::ranges::equal(withAgents, ViewSettings().hiddenColumns))
        settings.hiddenColumns = {withAgents.begin(), withAgents.end()};
    else if (settings.hiddenColumns == std::set<std::string>{"closes", "processes", "runtime", "tenant"})
        settings.hiddenColumns = ViewSettings().hiddenColumns;
    settings.hiddenServiceColumns.insert({"agent", "changes", "project"});
}

} // namespace

Result<ViewSettings> loadViewSettings(const std::string &settingsFolder)
{
    const Json document = SP_TRY(readDocumentIfAny(path::join(settingsFolder, viewSettingsName), viewSettingsVersion));
    const JsonView stored = document;
    const auto readNames = [&stored](const char *key, std::set<std::string> &into) {
        if (const std::vector<std::string> names = stored[key].texts(); stored[key].isList())
            into = {names.begin(), names.end()};
    };

    ViewSettings settings;
    readNames("hidden_columns", settings.hiddenColumns);
    readNames("hidden_service_columns", settings.hiddenServiceColumns);
    if (stored["version"].integer() == 1)
        upgradeColumns(stored, settings);
    settings.columnOrder = stored["column_order"].texts();
    const Json widths = document.value("column_widths", Json());
    for (const auto &[column, width] : widths.items()) {
        if (const std::optional<std::int64_t> pixels = JsonView(width).integer())
            settings.columnWidths[column] = static_cast<int>(std::clamp(*pixels, narrowestColumn, widestColumn));
    }
    if (stored.has("sorted_by"))
        settings.sortedBy = stored["sorted_by"].text();
    settings.isDescending = stored["descending"].isTrue();
    settings.groupedBy = stored["grouped_by"].text();
    settings.showsAllContainers = stored["all_containers"].isTrue();
    settings.geometry = stored["geometry"].text();
    for (const JsonView page : stored["open_pages"].items())
        settings.openPages.push_back({{page["host"].text(), page["id"].text()},
                                      static_cast<int>(page["tab"].integer().value_or(0)),
                                      page["shown"].isTrue()});
    settings.lastProject = stored["last_project"].text();
    settings.knowsOfRecorder = stored["knows_of_recorder"].isTrue();
    settings.isCompact = stored["compact"].isTrue();
    settings.lastLooked = parseTimestamp(stored["last_looked"].text());
    return settings;
}

Result<void> saveViewSettings(const std::string &settingsFolder, const ViewSettings &settings)
{
    const std::string file = path::join(settingsFolder, viewSettingsName);
    const auto replace = [&settings](Json &document) -> Result<void> {
        document = {
            {"hidden_columns", settings.hiddenColumns},      {"hidden_service_columns", settings.hiddenServiceColumns},
            {"column_widths", settings.columnWidths},        {"sorted_by", settings.sortedBy},
            {"descending", settings.isDescending},           {"grouped_by", settings.groupedBy},
            {"all_containers", settings.showsAllContainers}, {"geometry", settings.geometry},
            {"column_order", settings.columnOrder},          {"compact", settings.isCompact},
            {"last_project", settings.lastProject},          {"knows_of_recorder", settings.knowsOfRecorder}};
        if (settings.lastLooked)
            document["last_looked"] = formatUtc(*settings.lastLooked);
        for (const auto &[key, tab, isShown] : settings.openPages)
            document["open_pages"].push_back({{"host", key.host}, {"id", key.id}, {"tab", tab}, {"shown", isShown}});
        return {};
    };
    if (Result<void> saved = editDocument(file, viewSettingsVersion, replace, {});
        !failedWith(saved, ErrorKind::Malformed))
        return saved;
    SP_TRY(setAside(file));
    return editDocument(file, viewSettingsVersion, replace, {});
}

} // namespace sandpiper

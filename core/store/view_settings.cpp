#include "core/store/view_settings.h"

#include "core/base/disk.h"
#include "core/base/document.h"
#include "core/base/path.h"

namespace sandpiper {
namespace {

constexpr int viewSettingsVersion = 1;
constexpr std::string_view viewSettingsName = "view.json";

} // namespace

Result<ViewSettings> loadViewSettings(const std::string &settingsFolder)
{
    Result<Json> stored = readDocument(path::join(settingsFolder, viewSettingsName), viewSettingsVersion);
    if (failedWith(stored, ErrorKind::NotFound))
        return ViewSettings();
    const Json document = SP_TRY(std::move(stored));
    const auto namesAt = [&document](const char *key, const std::set<std::string> &usual) {
        const std::vector<std::string> names = JsonView(document)[key].texts();
        return JsonView(document)[key].isList() ? std::set(names.begin(), names.end()) : usual;
    };
    const ViewSettings usual;
    return ViewSettings{namesAt("hidden_columns", usual.hiddenColumns),
                        namesAt("hidden_service_columns", usual.hiddenServiceColumns)};
}

Result<void> saveViewSettings(const std::string &settingsFolder, const ViewSettings &settings)
{
    SP_TRY(loadViewSettings(settingsFolder));
    const Json document = {{"version", viewSettingsVersion},
                           {"hidden_columns", settings.hiddenColumns},
                           {"hidden_service_columns", settings.hiddenServiceColumns}};
    return savePrivateFile(path::join(settingsFolder, viewSettingsName), toJsonText(document, 2) + "\n");
}

} // namespace sandpiper

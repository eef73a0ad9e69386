#include "core/store/terminal_settings.h"

#include "core/base/disk.h"
#include "core/base/document.h"
#include "core/base/path.h"

namespace sandpiper {
namespace {

constexpr int terminalSettingsVersion = 1;
constexpr std::string_view terminalSettingsName = "terminal.json";

} // namespace

Result<TerminalSettings> loadTerminalSettings(const std::string &settingsFolder)
{
    Result<Json> stored = readDocument(path::join(settingsFolder, terminalSettingsName), terminalSettingsVersion);
    if (failedWith(stored, ErrorKind::NotFound))
        return TerminalSettings();
    const Json document = SP_TRY(std::move(stored));
    const auto numberAt = [&document](const char *key, int usual, int least, int most) {
        return static_cast<int>(
            std::clamp<std::int64_t>(JsonView(document)[key].integer().value_or(usual), least, most));
    };
    const TerminalSettings usual;
    return TerminalSettings{
        numberAt("font_pixels", usual.fontPixels, TerminalSettings::smallestFont, TerminalSettings::largestFont),
        numberAt("scrollback_lines", usual.scrollbackLines, 1, INT_MAX)};
}

Result<void> saveTerminalSetting(const std::string &settingsFolder, int TerminalSettings::*setting, int value)
{
    TerminalSettings settings = SP_TRY(loadTerminalSettings(settingsFolder));
    settings.*setting = value;
    const Json document = {{"version", terminalSettingsVersion},
                           {"font_pixels", settings.fontPixels},
                           {"scrollback_lines", settings.scrollbackLines}};
    return savePrivateFile(path::join(settingsFolder, terminalSettingsName), toJsonText(document, 2) + "\n");
}

} // namespace sandpiper

#include "core/store/terminal_settings.h"

#include "core/base/formats/document.h"
#include "core/base/path.h"

namespace sandpiper {
namespace {

constexpr int terminalSettingsVersion = 1;
constexpr std::string_view terminalSettingsName = "terminal.json";

TerminalSettings terminalSettingsIn(const Json &document)
{
    const auto numberAt = [&document](const char *key, int usual, int minimum, int maximum) {
        return static_cast<int>(
            std::clamp<std::int64_t>(JsonView(document)[key].integer().value_or(usual), minimum, maximum));
    };
    const TerminalSettings usual;
    return TerminalSettings{
        numberAt("font_pixels", usual.fontPixels, TerminalSettings::smallestFont, TerminalSettings::maxFontSize),
        numberAt("scrollback_lines", usual.scrollbackLines, 1, INT_MAX)};
}

} // namespace

Result<TerminalSettings> loadTerminalSettings(const std::string &settingsFolder)
{
    const std::string file = path::join(settingsFolder, terminalSettingsName);
    return readDocumentIfAny(file, terminalSettingsVersion).map(terminalSettingsIn);
}

Result<void> saveTerminalSetting(const std::string &settingsFolder, int TerminalSettings::*setting, int value)
{
    const auto change = [&](Json &document) -> Result<void> {
        TerminalSettings settings = terminalSettingsIn(document);
        settings.*setting = value;
        document = {{"font_pixels", settings.fontPixels}, {"scrollback_lines", settings.scrollbackLines}};
        return {};
    };
    return editDocument(path::join(settingsFolder, terminalSettingsName), terminalSettingsVersion, change, {});
}

} // namespace sandpiper

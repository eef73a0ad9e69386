#pragma once

#include "core/base/result.h"

namespace sandpiper {

/// What terminals remember between runs, in terminal.json.
struct TerminalSettings
{
    static constexpr int smallestFont = 8;
    static constexpr int maxFontSize = 40;

    int fontPixels = 13;
    int scrollbackLines = 10'000;
};

[[nodiscard]] Result<TerminalSettings> loadTerminalSettings(const std::string &settingsFolder);

/// Saves one setting, and leaves the others as they are stored. A file that cannot be read is not written over.
[[nodiscard]] Result<void> saveTerminalSetting(const std::string &settingsFolder, int TerminalSettings::*setting,
                                               int value);

} // namespace sandpiper

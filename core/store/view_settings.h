#pragma once

#include "core/model/sessions/session_info.h"

#include <map>
#include <set>
#include <vector>

namespace sandpiper {

struct OpenPage
{
    SessionKey key;
    int tab = 0;
    bool isShown = false;

    bool operator==(const OpenPage &) const = default;
};

/// What the window remembers between runs, in view.json. Columns are identified by their ids.
struct ViewSettings
{
    std::set<std::string> hiddenColumns = {"closes", "idle", "processes", "runtime", "tenant", "tool"};
    std::set<std::string> hiddenServiceColumns = {"agent", "changes", "host", "processes", "project", "tool"};
    std::map<std::string, int> columnWidths; ///< Only for columns that the user resized.
    std::string sortedBy = "state";
    bool isDescending = false;
    std::string groupedBy; ///< Empty for no groups.
    bool showsAllContainers = false;
    std::string geometry;                 ///< The window's, as the toolkit writes it, in Base64.
    std::vector<std::string> columnOrder; ///< Empty until one is moved.
    std::vector<OpenPage> openPages;
    std::string lastProject;      ///< The folder that an agent was last run on.
    bool knowsOfRecorder = false; ///< The user has been told that recording goes on after quitting.
    bool isCompact = false;
    std::optional<Timestamp> lastLooked; ///< When the window was last in use.

    bool operator==(const ViewSettings &) const = default;
};

[[nodiscard]] Result<ViewSettings> loadViewSettings(const std::string &settingsFolder);

/// Saves the settings. A damaged file is set aside first, and a file from a newer version is not overwritten.
[[nodiscard]] Result<void> saveViewSettings(const std::string &settingsFolder, const ViewSettings &settings);

} // namespace sandpiper

#pragma once

#include "core/store/view_settings.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// Remembers how the operator has arranged the window, from one run to the next.
class LayoutMemory
{
public:
    /// Reads its file, so make it before there is a window to keep waiting.
    explicit LayoutMemory(LiveFleet &live);
    ~LayoutMemory();

    [[nodiscard]] const ViewSettings &settings() const { return m_settings; }

    /// Returns the settings for changing. The changes are saved shortly afterwards.
    [[nodiscard]] ViewSettings &edit();

private:
    void save();

    LiveFleet &m_live;
    ViewSettings m_settings;
    ViewSettings m_saved;
    Throttle m_saving;
};

} // namespace sandpiper

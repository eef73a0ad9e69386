#pragma once

#include "core/store/view_settings.h"
#include "views/common/fleet/live_fleet.h"

namespace sandpiper {

/// How the operator has arranged the window, kept from one run to the next.
class LayoutMemory
{
public:
    /// Reads its file, so make it before there is a window to keep waiting.
    explicit LayoutMemory(LiveFleet &live);
    ~LayoutMemory();

    [[nodiscard]] const ViewSettings &settings() const { return m_settings; }

    /// What is changed through this is saved in a moment.
    [[nodiscard]] ViewSettings &edit();

private:
    void save();

    LiveFleet &m_live;
    ViewSettings m_settings;
    ViewSettings m_saved;
    Throttle m_saving;
};

} // namespace sandpiper

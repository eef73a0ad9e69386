#include "views/common/fleet/layout_memory.h"

#include "core/base/log.h"

namespace sandpiper {

LayoutMemory::LayoutMemory(LiveFleet &live)
    : m_live(live)
    , m_settings(loadViewSettings(live.fleet().folders().settings).value_or(ViewSettings()))
    , m_saved(m_settings)
    , m_saving(1s, [this] { save(); })
{}

LayoutMemory::~LayoutMemory()
{
    save();
}

ViewSettings &LayoutMemory::edit()
{
    m_saving.request();
    return m_settings;
}

void LayoutMemory::save()
{
    if (std::exchange(m_saved, m_settings) == m_settings)
        return;
    // This is not a Job, because the settings should be saved even if the window closes first.
    m_live.workers().post(Workers::inOrder, [settings = m_settings, folder = m_live.fleet().folders().settings] {
        if (const Result<void> saved = saveViewSettings(folder, settings); !saved)
            log::warning("The window's layout was not saved: " + saved.error().text());
    });
}

} // namespace sandpiper

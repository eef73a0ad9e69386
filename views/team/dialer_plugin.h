#pragma once

#include "core/team/console/destination.h"

#include <QtPlugin>

namespace sandpiper {

/// The interface of the plug-in that connects the window to a team's recorder, through QtWebSockets.
class DialerPlugin
{
public:
    virtual ~DialerPlugin() = default;

    [[nodiscard]] virtual Result<std::unique_ptr<MessageChannel>> dial(const team::Destination &destination,
                                                                       const Call &call) = 0;
};

} // namespace sandpiper

Q_DECLARE_INTERFACE(sandpiper::DialerPlugin, "org.sandpiper.DialerPlugin/1")

#include "app/team_link/qt_channel.h"
#include "views/team/dialer_plugin.h"

namespace sandpiper {

class WebSocketDialer : public QObject, public DialerPlugin
{
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.sandpiper.DialerPlugin/1")
    Q_INTERFACES(sandpiper::DialerPlugin)

public:
    Result<std::unique_ptr<MessageChannel>> dial(const team::Destination &destination, const Call &call) override
    {
        auto channel = std::make_unique<QtChannel>();
        SP_TRY(channel->open(destination, call));
        return channel;
    }
};

} // namespace sandpiper

#include "plugin.moc"

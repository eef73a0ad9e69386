#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

/// Shows notices about hosts above the sessions table: outages, a caution, and what a host itself has to say.
class HostNotices : public QWidget
{
    Q_OBJECT

public:
    enum class Outages { Name, Omit };

    explicit HostNotices(LiveFleet &live);

    /// Shows the notices of one host, or of every host if the name is empty.
    void showFor(const std::string &host, Outages outages);
    [[nodiscard]] NoticeAction offerToReconnect();

private:
    [[nodiscard]] QString describeOutages() const;

    LiveFleet &m_live;
    std::string m_host;
    Banner *m_outages;
    Banner *m_caution;
    Banner *m_note;
};

} // namespace sandpiper

#pragma once

#include "views/common/live_fleet.h"

namespace sandpiper {

/// Keeps one desktop notification up for as long as any call waits, and renews it for each new one. It offers no
/// answer: a notification cannot show the whole of what is asked.
class ApprovalNotifier : public QObject
{
    Q_OBJECT

public:
    ApprovalNotifier(LiveFleet &live, QObject *parent);
    ~ApprovalNotifier() override;

Q_SIGNALS:
    void arrived();
    void clicked();

private Q_SLOTS:
    void takeAction(uint notification);

private:
    void follow();
    void notify(const Approval &newest, size_t waiting);
    void withdraw();

    LiveFleet &m_live;
    std::set<std::string> m_told;
    uint m_notification = 0;
    bool m_isSending = false;
    bool m_listens = false;
};

} // namespace sandpiper

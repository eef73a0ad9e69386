#pragma once

#include "views/common/fleet/session_tab.h"
#include "views/common/widgets/notices.h"

namespace sandpiper {

/// Lists the ports that a session listens at, and forwards one to open it in the browser. The forwards end with it.
class PortsSection : public SessionTab
{
    Q_OBJECT

public:
    static constexpr size_t maxShown = 20;

    PortsSection(LiveFleet &live, SessionKey key);
    ~PortsSection() override;

private:
    struct Forward
    {
        explicit Forward(Workers &workers)
            : job(workers)
        {}

        Job job;
        int localPort = 0; ///< Zero until it listens.
    };

    void sessionChanged() override;
    void listPorts();
    void showPorts();
    void openInBrowser(int port);
    void serve(int port, const std::shared_ptr<class PortForward> &listening);
    [[nodiscard]] QWidget *makePortRow(int port);

    Result<std::set<int>> m_ports;
    std::map<int, Forward> m_forwards;
    Banner *m_report;
    QLabel *m_note;
    QWidget *m_rows = nullptr;
    QTimer m_clock;
    Mailbox m_mailbox;
    Job m_listing;
};

} // namespace sandpiper

#include "views/workspace/ports_section.h"

#include "core/gate/port_forward.h"
#include "views/common/words.h"

#include <QDesktopServices>
#include <QUrl>

#include <ranges>

namespace sandpiper {

PortsSection::PortsSection(LiveFleet &live, SessionKey key)
    : SessionTab(live, std::move(key))
    , m_report(new Banner("portsReport"))
    , m_note(makeParagraph({}, "muted"))
    , m_listing(live.workers())
{
    setObjectName("ports");
    m_note->setObjectName("portsNote");
    m_note->setContentsMargins(10, 6, 0, 6);
    QBoxLayout *top = makeRow({makeLabel(tr("Listening ports"), "heading"), Stretch()}, {10, 0, 0, 4});
    top->addStrut(30);
    setLayout(makeColumn({top, makeRule(), m_report, m_note}));
    m_clock.callOnTimeout(this, [this] {
        if (isVisible() && !window()->isMinimized() && !m_listing.isRunning()
            && !failedWith(m_ports, ErrorKind::Unsupported))
            listPorts();
    });
    // Each look is a command in the session.
    m_clock.start(5s);
}

PortsSection::~PortsSection()
{
    m_mailbox.close();
}

void PortsSection::sessionChanged()
{
    if (!sessionFor(Ability::Ports))
        m_forwards.clear();
    showPorts();
    listPorts();
}

void PortsSection::listPorts()
{
    const auto list = [session = live().open(key())](const Call &call) -> Result<std::set<int>> {
        return SP_TRY(session)->listeningPorts(call);
    };
    m_listing.start(key().host, list, [this](const Result<std::set<int>> &ports) {
        if (std::exchange(m_ports, ports) != ports)
            showPorts();
    });
}

void PortsSection::showPorts()
{
    std::set<int> ports = m_ports.value_or(std::set<int>());
    for (const auto &[port, forward] : m_forwards)
        ports.insert(port);
    QString note = m_ports ? tr("None") : shown(m_ports.error().message);
    if (!ports.empty())
        note = ports.size() > maxShown ? tr("The first %1 of %2").arg(maxShown).arg(ports.size()) : QString();
    m_note->setText(note);
    m_note->setVisible(!note.isEmpty());

    if (m_rows) {
        m_rows->hide();
        m_rows->deleteLater();
    }
    m_rows = new QWidget;
    m_rows->setLayout(makeColumn({}, {10, ports.empty() ? 0 : 6, 0, 0}, 4));
    for (const int port : ports | std::views::take(maxShown))
        m_rows->layout()->addWidget(makePortRow(port));
    layout()->addWidget(m_rows);
}

QWidget *PortsSection::makePortRow(int port)
{
    const auto forward = m_forwards.find(port);
    const bool isForwarded = forward != m_forwards.end() && forward->second.localPort != 0;
    auto *where = new ElidedLabel("muted");
    where->setObjectName(QString("forward%1").arg(port));
    where->setLine(isForwarded ? tr("at 127.0.0.1:%1").arg(forward->second.localPort) : QString());
    QPushButton *open = makeButton(QString("openPort%1").arg(port), tr("Open in browser"));
    open->setAccessibleName(tr("Open port %1 in the browser").arg(port));
    setAvailable(open, problemIn(sessionFor(Ability::Ports)));
    connect(open, &QPushButton::clicked, this, [this, port] { openInBrowser(port); });
    QPushButton *stop = makeButton(QString("stopPort%1").arg(port), tr("Stop"));
    stop->setAccessibleName(tr("Stop forwarding port %1").arg(port));
    connect(stop, &QPushButton::clicked, this, [this, port] {
        m_forwards.erase(port);
        showPorts();
    });

    auto *row = new QWidget;
    row->setLayout(makeRow({makeLabel(QString::number(port)), Grow{where}, stop, open}));
    stop->setVisible(isForwarded);
    return row;
}

void PortsSection::openInBrowser(int port)
{
    m_report->showMessage({});
    Forward &forward = m_forwards.try_emplace(port, live().workers()).first->second;
    if (forward.localPort != 0) {
        QDesktopServices::openUrl(QUrl(QString("http://127.0.0.1:%1/").arg(forward.localPort)));
        return;
    }
    const auto listen = [session = live().open(key()), port](const Call &) -> Result<std::shared_ptr<PortForward>> {
        return PortForward::open(SP_TRY(session), port, std::nullopt);
    };
    forward.job.start(key().host, listen, [this, port](const Result<std::shared_ptr<PortForward>> &listening) {
        if (listening) {
            serve(port, *listening);
            openInBrowser(port);
        } else {
            m_forwards.erase(port);
            m_report->showDismissible(shown(listening.error()), Tone::Bad);
        }
        showPorts();
    });
}

void PortsSection::serve(int port, const std::shared_ptr<PortForward> &listening)
{
    const auto report = [this, mailbox = m_mailbox](const Error &problem) {
        mailbox.post([this, problem] { m_report->showDismissible(shown(problem), Tone::Warning); });
    };
    Forward &forward = m_forwards.at(port);
    forward.localPort = listening->localPort();
    forward.job.startStream([listening, report](const Call &call) { return listening->serve(report, call); },
                            [this, port](const Result<void> &ended) {
                                m_report->showDismissible(problemIn(ended), Tone::Bad);
                                m_forwards.erase(port);
                                showPorts();
                            });
}

} // namespace sandpiper

#include "views/common/fleet/helper_pod_offer.h"

#include "core/base/units.h"
#include "views/common/words.h"

namespace sandpiper {

HelperPodOffer::HelperPodOffer(FileAccess &access, Banner *report, QObject *parent)
    : QObject(parent)
    , m_access(access)
    , m_report(report)
    , m_starting(access.live().workers())
{}

void HelperPodOffer::showIn(StatePane *pane, const Error &error)
{
    if (m_starting.isRunning())
        return pane->showLoading(tr("Starting a helper pod…"));
    pane->showMessage(shown(error.message),
                      tr("A helper pod can mount it read-only for %1. The sandbox itself stays stopped.")
                          .arg(shown(formatDuration(volumeReaderLifetime))),
                      {tr("Start a helper pod"), [this, pane] { start(pane); }});
}

QString HelperPodOffer::describeReading(const SessionInfo &session)
{
    if (!session.abilities.has(Ability::StoredFiles))
        return {};
    return tr("Reading its volume through a read-only helper pod. %1")
        .arg(shown(session.traits->action(Ability::Stop).consequence));
}

void HelperPodOffer::start(StatePane *pane)
{
    const auto session = m_access.toRead();
    if (!session)
        return m_report->showDismissible(shown(session.error()), Tone::Bad);
    pane->showLoading(tr("Starting a helper pod…"));
    m_starting.startLong(
        m_access.key().host, [handle = *session](const Call &call) { return handle->mountVolume(call); },
        [this](const Result<void> &outcome) {
            if (!outcome)
                m_report->showDismissible(shown(outcome.error()), Tone::Bad);
            Q_EMIT finished();
        });
}

} // namespace sandpiper

#include "views/shell/recorder_status.h"

#include "core/recorder/recorder_process.h"
#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QTimer>

namespace sandpiper {

RecorderStatusLabel::RecorderStatusLabel(LiveFleet &live)
    : m_live(live)
    , m_starting(live.workers())
{
    setObjectName("recording");
    setProperty("role", "muted");
    setTextFormat(Qt::PlainText);
    connect(&live, &LiveFleet::recorderUpdated, this, &RecorderStatusLabel::showStatus);
    // The window's first table comes first.
    QTimer::singleShot(250ms, this, &RecorderStatusLabel::start);
}

void RecorderStatusLabel::start()
{
    const auto startRecorder = [&fleet = m_live.fleet()](const Call &call) -> Result<void> {
        const RecorderProcess recorder(fleet.environment());
        if (!fleet.isReadOnly() && SP_TRY(recorder.startUnlessOff(call)))
            SP_TRY(recorder.awaitStart(call));
        return {};
    };
    m_starting.start({}, startRecorder, [this](const Result<void> &started) {
        // Settings that cannot be read have a notice of their own.
        if (!started && m_live.problems().empty())
            Q_EMIT failed(shown(started.error()));
        m_live.refreshSettings();
        showStatus();
    });
}

void RecorderStatusLabel::showStatus()
{
    const std::optional<RecorderStatus> &status = m_live.recorder();
    QStringList names;
    QStringList reasons;
    for (const auto &[host, reason] : status.value_or(RecorderStatus()).unrecorded) {
        names << m_live.hostTitle(host);
        reasons << names.back() + ": " + shown(reason);
    }

    if (!status)
        setText(tr("○ Recording events only, and only while this window is open"));
    else if (names.isEmpty())
        setText(tr("● Recording, also when this window is closed"));
    else
        setText(tr("▲ Recording, also when this window is closed, except for %1")
                    .arg(names.size() == 1 ? names.front() : tr("%n host(s)", nullptr, names.size())));
    setToolTip(reasons.isEmpty() ? QString()
                                 : plainToolTip(tr("The recorder cannot reach these, and never asks for a password.")
                                                + '\n' + firstFew(reasons)));
}

} // namespace sandpiper

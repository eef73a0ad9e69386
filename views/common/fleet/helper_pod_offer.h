#pragma once

#include "views/common/fleet/file_access.h"

namespace sandpiper {

/// Offers to start the helper pod through which a stopped sandbox's volume is read.
class HelperPodOffer : public QObject
{
    Q_OBJECT

public:
    /// A failure to start it is shown in `report`.
    HelperPodOffer(FileAccess &access, Banner *report, QObject *parent);

    /// Explains a failure whose reason is NeedsHelperPod, with a button.
    void showIn(StatePane *pane, const Error &error);

    /// Says what can be read through the helper. Is empty until that has been started.
    [[nodiscard]] static QString describeReading(const SessionInfo &session);

Q_SIGNALS:
    void finished();

private:
    void start(StatePane *pane);

    FileAccess &m_access;
    Banner *m_report;
    Job m_starting;
};

} // namespace sandpiper

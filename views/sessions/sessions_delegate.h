#pragma once

#include "views/common/widgets.h"

namespace sandpiper {

class ShownSessions;

/// Adds the CPU sparkline and the memory gauge to the sessions table.
class SessionsDelegate : public ToneKeepingDelegate
{
    Q_OBJECT

public:
    SessionsDelegate(const ShownSessions &sessions, QObject *parent);

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override;

protected:
    void initStyleOption(QStyleOptionViewItem *option, const QModelIndex &index) const override;

private:
    const ShownSessions &m_sessions;
};

} // namespace sandpiper

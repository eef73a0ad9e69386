#pragma once

#include <QStyledItemDelegate>

namespace sandpiper {

class LiveFleet;
class SessionsModel;

/// Paints the sessions table: text, headings, each host's colour, the CPU sparkline and the memory gauge. It asks for
/// a cell once, where the style would ask for each of its roles and lay out its text three times.
class SessionsDelegate : public QStyledItemDelegate
{
    Q_OBJECT

public:
    SessionsDelegate(const LiveFleet &live, const SessionsModel &sessions, QObject *parent);

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override;

private:
    void paintText(QPainter &painter, const QStyleOptionViewItem &option, const QModelIndex &index) const;

    const LiveFleet &m_live;
    const SessionsModel &m_sessions;
    QFont m_codeFont;
};

} // namespace sandpiper

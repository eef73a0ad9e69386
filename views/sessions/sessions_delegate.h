#pragma once

#include <QStyledItemDelegate>

#include "core/model/approval.h"

namespace sandpiper {

class LiveFleet;
class SessionsModel;

/// Paints the sessions table: text, headings, states, each host's colour, the CPU sparkline and the answers to a
/// question. It asks for a cell once, where the style would ask for each of its roles and lay out its text three times.
class SessionsDelegate : public QStyledItemDelegate
{
    Q_OBJECT

public:
    SessionsDelegate(const LiveFleet &live, const SessionsModel &sessions, QObject *parent);

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override;

Q_SIGNALS:
    /// Without an answer, the question is to be read in full first.
    void answered(const sandpiper::Approval &approval, std::optional<sandpiper::Answer> answer);

protected:
    bool editorEvent(QEvent *event, QAbstractItemModel *model, const QStyleOptionViewItem &option,
                     const QModelIndex &index) override;

private:
    struct InlineButton
    {
        QString text;
        QRect area;
        std::optional<Answer> answer;
    };

    [[nodiscard]] const Approval *approvalAt(const QModelIndex &index) const;
    [[nodiscard]] std::vector<InlineButton> buttonsAt(const QStyleOptionViewItem &option,
                                                      const QModelIndex &index) const;
    void paintText(QPainter &painter, const QStyleOptionViewItem &option, const QModelIndex &index, QRect area) const;

    const LiveFleet &m_live;
    const SessionsModel &m_sessions;
    QFont m_codeFont;
    std::string m_pressedApproval;
};

} // namespace sandpiper

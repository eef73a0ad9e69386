#pragma once

#include <QLabel>

namespace sandpiper {

/// Shows text that a terminal's program wants to put on the clipboard, in the corner of its parent. Only the user
/// decides whether it gets there.
class CopyOffer : public QLabel
{
    Q_OBJECT

public:
    explicit CopyOffer(QWidget *parent);

    /// Replaces the offer. Empty text withdraws it.
    void offer(const QString &text);
    [[nodiscard]] const QString &offered() const { return m_offered; }

    /// Moves to the top right of the area, and shortens the preview to fit there.
    void fitInto(const QRect &area);

private:
    QString m_offered;
    QRect m_area;
};

} // namespace sandpiper

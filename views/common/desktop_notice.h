#pragma once

#include <QObject>

#include <functional>

namespace sandpiper {

/// One notification on the desktop. Showing it again replaces it.
class DesktopNotice : public QObject
{
    Q_OBJECT

public:
    enum class Lasts { AWhile, UntilWithdrawn };

    /// `verb` says what a click does.
    DesktopNotice(QString verb, Lasts lasts, QObject *parent);
    ~DesktopNotice() override;

    /// Shows the notification as plain text. Desktops keep it and show it on a locked screen, so it must hold no
    /// secret.
    void show(const QString &summary, const QString &body);
    void withdraw();

Q_SIGNALS:
    void clicked();

private Q_SLOTS:
    void takeAction(uint notification);

private:
    QString m_verb;
    Lasts m_lasts;
    uint m_notification = 0;
    bool m_listens = false;

    // The notification's id is unknown while it is being sent, so the next step waits.
    bool m_isSending = false;
    std::function<void()> m_next;
};

} // namespace sandpiper

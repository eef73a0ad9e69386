#pragma once

#include "core/base/result.h"
#include "views/common/widgets/widgets.h"

#include <QStackedWidget>
#include <QTimer>

namespace sandpiper {

/// An action that a notice offers. With no text there is no button.
struct NoticeAction
{
    QString text;
    std::function<void()> action;
};

/// A strip above contents that stay in view. Hidden while it has nothing to say.
class Banner : public QFrame
{
    Q_OBJECT

public:
    explicit Banner(const QString &name);

    /// Shows a message. Empty text hides the banner.
    void showMessage(const QString &text, Tone tone = Tone::Plain, NoticeAction offer = {});

    /// Shows a message with a button that dismisses it.
    void showDismissible(const QString &text, Tone tone);

    /// Reports that a file on this computer was saved, or why not.
    void showSaved(const std::string &file, const Result<void> &outcome);

    [[nodiscard]] QString text() const;

    /// Returns an id that changes with every message, so that a caller can tell whether its own is still showing.
    [[nodiscard]] int messageId() const { return m_messageId; }

private:
    int m_messageId = 0;
    QLabel *m_text;
    QPushButton *m_button;
    std::function<void()> m_action;
};

/// Shows its contents, or in their place why there are none: loading, empty or failed.
class StatePane : public QStackedWidget
{
    Q_OBJECT

public:
    StatePane(const QString &name, QWidget *contents);

    void showContents();

    /// Shows the loading state after a short delay, so that a quick reply causes no flicker.
    void showLoading(const QString &what, NoticeAction offer = {});
    void showProgress(const QString &progress);

    void showMessage(const QString &title, const QString &explanation = {}, NoticeAction offer = {});
    void showError(const Error &error, NoticeAction offer = {});

    /// Returns the title and explanation, or an empty string while the contents are shown.
    [[nodiscard]] QString message() const;

private:
    void setMessage(const QString &title, const QString &explanation, NoticeAction offer, Tone tone);

    void turnTo(QWidget *page, QWidget *focus);

    QWidget *m_contents;
    QWidget *m_notice;
    QLabel *m_title;
    QLabel *m_explanation;
    QPushButton *m_button;
    std::function<void()> m_action;

    QTimer m_loadingDelay;
    QString m_loading;
    NoticeAction m_loadingOffer;
};

} // namespace sandpiper

#include "views/common/widgets/notices.h"

#include "views/common/words.h"

namespace sandpiper {
namespace {

void runOnClick(QPushButton *button, const std::function<void()> &action)
{
    QObject::connect(button, &QPushButton::clicked, button, [&action] {
        // Call a copy, because the action may well replace itself.
        std::function<void()> chosen = action;
        chosen();
    });
}

} // namespace

Banner::Banner(const QString &name)
    : m_text(makeParagraph())
    , m_button(makeButton(name + "Action", {}))
{
    setObjectName(name);
    setProperty("role", "banner");
    m_text->setContentsMargins(0, 4, 0, 4);
    setLayout(makeRow({Grow{m_text}, m_button}, {pageMargin, 5, pageMargin, 5}));
    runOnClick(m_button, m_action);
    hide();
}

void Banner::showMessage(const QString &text, Tone tone, NoticeAction offer)
{
    ++m_messageId;
    m_text->setText(text);
    m_button->setText(offer.text);
    m_button->setVisible(!offer.text.isEmpty());
    m_action = std::move(offer.action);
    setTone(this, tone);
    setVisible(!text.isEmpty());
}

void Banner::showDismissible(const QString &text, Tone tone)
{
    showMessage(text, tone, {tr("Dismiss"), [this] { showMessage({}); }});
}

void Banner::showSaved(const std::string &file, const Result<void> &outcome)
{
    if (outcome)
        showDismissible(tr("Saved %1.").arg(shown(file)), Tone::Plain);
    else
        showDismissible(shown(outcome.error()), Tone::Bad);
}

QString Banner::text() const
{
    return m_text->text();
}

StatePane::StatePane(const QString &name, QWidget *contents)
    : m_contents(contents)
    , m_notice(new QWidget)
    , m_title(makeParagraph({}, "heading"))
    , m_explanation(makeParagraph({}, "muted"))
    , m_button(makeButton(name + "Action", {}, "primary"))
{
    setObjectName(name);
    m_title->setAlignment(Qt::AlignCenter);
    m_explanation->setAlignment(Qt::AlignCenter);
    QBoxLayout *words = makeColumn({Stretch(), m_title, m_explanation,
                                    makeRow({Stretch(), m_button, Stretch()}, {0, 8, 0, 0}), Stretch(), Stretch()},
                                   {}, 8);
    QBoxLayout *centred = makeRow({Stretch(), words, Stretch()}, {pageMargin, 0, pageMargin, 0});
    centred->setStretchFactor(words, 3);
    m_notice->setLayout(centred);
    addWidget(m_contents);
    addWidget(m_notice);
    setFocusProxy(m_contents);
    runOnClick(m_button, m_action);

    m_loadingDelay.setSingleShot(true);
    m_loadingDelay.callOnTimeout(this, [this] { setMessage(m_loading, {}, m_loadingOffer, Tone::Muted); });
}

void StatePane::showContents()
{
    m_loadingDelay.stop();
    turnTo(m_contents, m_contents);
}

void StatePane::showLoading(const QString &what, NoticeAction offer)
{
    m_loading = what;
    m_loadingOffer = std::move(offer);
    m_loadingDelay.start(currentWidget() == m_contents ? 250ms : 0ms);
}

void StatePane::showProgress(const QString &progress)
{
    m_explanation->setText(progress);
}

void StatePane::showMessage(const QString &title, const QString &explanation, NoticeAction offer)
{
    setMessage(title, explanation, std::move(offer), Tone::Plain);
}

void StatePane::showError(const Error &error, NoticeAction offer)
{
    const QStringList lines = {shown(error.remedy), shown(error.detail)};
    setMessage(shown(error.message), lines.join('\n').trimmed(), std::move(offer), Tone::Bad);
}

QString StatePane::message() const
{
    return currentWidget() == m_contents ? QString() : m_title->text() + ' ' + m_explanation->text();
}

void StatePane::setMessage(const QString &title, const QString &explanation, NoticeAction offer, Tone tone)
{
    m_loadingDelay.stop();
    m_title->setText(title);
    setTone(m_title, tone);
    m_explanation->setText(explanation);
    m_button->setText(offer.text);
    m_action = std::move(offer.action);
    if (!offer.text.isEmpty())
        m_button->show();
    turnTo(m_notice, offer.text.isEmpty() ? m_notice : m_button);
    m_button->setVisible(!offer.text.isEmpty());
}

/// Keeps the keyboard in the pane: Qt would hand it to whatever comes next in the window.
void StatePane::turnTo(QWidget *page, QWidget *focus)
{
    const QWidget *focused = window()->focusWidget();
    const bool staysPut = page == m_contents && currentWidget() == page && page->isAncestorOf(focused);
    const bool hadFocus = isAncestorOf(focused) && !staysPut;
    setCurrentWidget(page);
    setFocusProxy(focus);
    if (hadFocus)
        focus->setFocus();
}

} // namespace sandpiper

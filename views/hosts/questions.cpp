#include "views/hosts/questions.h"

#include "views/hosts/question_dialog.h"

#include <QApplication>
#include <QMainWindow>

#include <algorithm>
#include <condition_variable>

namespace sandpiper {
namespace {

/// A question goes over any open dialog, which would otherwise keep the keyboard from it.
QWidget *topmostWindow()
{
    if (QWidget *dialog = QApplication::activeModalWidget())
        return dialog;
    const QWidgetList windows = QApplication::topLevelWidgets();
    const auto main =
        std::ranges::find_if(windows, [](QWidget *window) { return qobject_cast<QMainWindow *>(window); });
    return main == windows.end() ? nullptr : *main;
}

} // namespace

struct Questions::Pending
{
    Question question;
    std::mutex mutex;
    std::condition_variable_any settled;
    std::optional<Result<std::string>> answer;

    /// Only the first answer counts.
    void settle(const Result<std::string> &given)
    {
        const std::scoped_lock lock(mutex);
        answer = answer.value_or(given);
        settled.notify_all();
    }
};

Questions::~Questions()
{
    m_mailbox.close();
}

Asker Questions::asker()
{
    return [this, mailbox = m_mailbox](const Question &question, const Call &call) -> Result<std::string> {
        const auto pending = std::make_shared<Pending>();
        pending->question = question;
        mailbox.post([this, pending] {
            m_waiting.push_back(pending);
            showNext();
        });
        std::unique_lock lock(pending->mutex);
        if (pending->settled.wait(lock, call.stop, [&pending] { return pending->answer.has_value(); }))
            return *pending->answer;
        mailbox.post([this, pending] { withdraw(pending); });
        return Failure(call.check().error());
    };
}

void Questions::showNext()
{
    if (m_dialog || m_waiting.empty())
        return;
    const std::shared_ptr<Pending> pending = m_waiting.front();
    auto *dialog = new QuestionDialog(pending->question, topmostWindow());
    connect(dialog, &QDialog::accepted, this, [pending, dialog] { pending->settle(dialog->answer()); });
    connect(dialog, &QObject::destroyed, this, [this, pending] {
        pending->settle(fail(ErrorKind::Cancelled, "No answer was given."));
        m_waiting.pop_front();
        m_mailbox.post([this] { showNext(); });
    });
    m_dialog = dialog;
    dialog->open();
}

void Questions::withdraw(const std::shared_ptr<Pending> &pending)
{
    if (m_dialog && m_waiting.front() == pending)
        m_dialog->reject();
    else
        std::erase(m_waiting, pending);
}

} // namespace sandpiper

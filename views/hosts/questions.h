#pragma once

#include "core/model/hosts/question.h"
#include "views/common/async/job.h"

#include <QDialog>
#include <QPointer>

#include <deque>

namespace sandpiper {

/// Puts the questions of connections that are being made to the operator, one dialog at a time.
class Questions : public QObject
{
    Q_OBJECT

public:
    ~Questions() override;

    /// Returns an Asker for any thread but the GUI thread. Cancel its calls before destroying this object.
    [[nodiscard]] Asker asker();

private:
    struct Pending;

    void showNext();
    void withdraw(const std::shared_ptr<Pending> &pending);

    Mailbox m_mailbox;
    std::deque<std::shared_ptr<Pending>> m_waiting; ///< The first is the one in the dialog.
    QPointer<QDialog> m_dialog;
};

} // namespace sandpiper

#pragma once

#include "views/changes/review_state.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks for a state or a session to compare with, by its name.
class BaselineDialog : public FormDialog
{
    Q_OBJECT

public:
    BaselineDialog(LiveFleet &live, QWidget *parent);

Q_SIGNALS:
    void chosen(const sandpiper::ReviewScope &scope);

private:
    void submit() override;

    LiveFleet &m_live;
    QLineEdit *m_name;
};

} // namespace sandpiper

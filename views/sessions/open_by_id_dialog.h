#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Finds a closed session on a service, which cannot list those itself.
class OpenByIdDialog : public FormDialog
{
    Q_OBJECT

public:
    OpenByIdDialog(LiveFleet &live, std::string host, QWidget *parent);

Q_SIGNALS:
    void found(const sandpiper::SessionKey &key);

private:
    void submit() override;

    LiveFleet &m_live;
    std::string m_host;
    QLineEdit *m_id;
    Job m_finding;
};

} // namespace sandpiper

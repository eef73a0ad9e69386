#pragma once

#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Saves the workspaces of several sessions into one folder, one after another, and wakes none of them.
class BulkExportDialog : public FormDialog
{
    Q_OBJECT

public:
    BulkExportDialog(LiveFleet &live, std::vector<SessionKey> keys, QWidget *parent);

private:
    void submit() override;
    void exportFrom(size_t place);
    void showReport();

    LiveFleet &m_live;
    std::vector<SessionKey> m_keys;
    std::string m_folder;
    int m_saved = 0;
    QStringList m_shortfalls;
    Job m_saving;
};

/// Asks how to export one session, or where to put the workspaces of several. The dialog deletes itself.
QDialog *askToExport(LiveFleet &live, const std::vector<SessionKey> &keys, QWidget *parent);

} // namespace sandpiper

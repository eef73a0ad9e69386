#pragma once

#include "core/team/shared_setup.h"
#include "views/common/async/job.h"
#include "views/common/fleet/live_fleet.h"
#include "views/common/widgets/form_dialog.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Shows the hosts and profiles that would be exported for a colleague, or imported from one, and then does it.
class SetupDialog : public FormDialog
{
    Q_OBJECT

public:
    static void askToExport(LiveFleet &live, QWidget *parent);
    static void askToImport(LiveFleet &live, QWidget *parent);

private:
    /// With no file to import, it exports.
    SetupDialog(LiveFleet &live, const std::string &imported, QWidget *parent);

    void submit() override;
    void showSetup(const Result<team::SharedSetup> &setup);
    void exportTo(const std::string &file);

    LiveFleet &m_live;
    bool m_isImport;
    team::SharedSetup m_setup;
    QLabel *m_contents;
    QLabel *m_notes;
    Job m_working;
};

} // namespace sandpiper

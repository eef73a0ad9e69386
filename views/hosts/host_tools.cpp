#include "views/hosts/host_tools.h"

#include "views/assurance/doctor_dialog.h"
#include "views/assurance/host_verify_dialog.h"
#include "views/hosts/cleanup_dialog.h"
#include "views/images/runtimes_dialog.h"

#include <QMenu>

namespace sandpiper {
namespace {

template <typename Dialog>
std::function<void()> openerOf(LiveFleet &live, const std::string &host, QWidget *parent)
{
    return [&live, host, parent] { (new Dialog(live, host, parent))->open(); };
}

} // namespace

std::vector<HostTool> toolsFor(LiveFleet &live, const std::string &host, QWidget *parent)
{
    const QString title = live.hostTitle(host);
    const std::shared_ptr<HostHandle> handle = live.fleet().host(host).value_or(nullptr);
    std::vector<HostTool> tools = {{DoctorDialog::tr("Doctor…"), DoctorDialog::tr("Doctor for host %1…").arg(title),
                                    openerOf<DoctorDialog>(live, host, parent)}};
    if (handle && handle->choices().profile)
        tools.push_back({HostVerifyDialog::tr("Verify its sandboxes…"),
                         HostVerifyDialog::tr("Verify the sandboxes of host %1…").arg(title),
                         openerOf<HostVerifyDialog>(live, host, parent)});
    if (handle && handle->choices().image)
        tools.push_back({RuntimesDialog::tr("Runtimes…"), RuntimesDialog::tr("Runtimes on host %1…").arg(title),
                         openerOf<RuntimesDialog>(live, host, parent)});
    if (handle && handle->canBeCleaned())
        tools.push_back({CleanupDialog::tr("Clean up…"), CleanupDialog::tr("Clean up host %1…").arg(title),
                         openerOf<CleanupDialog>(live, host, parent)});
    return tools;
}

void addToolsTo(QMenu &menu, LiveFleet &live, const std::string &host, QWidget *parent)
{
    for (const HostTool &tool : toolsFor(live, host, parent))
        menu.addAction(tool.title, parent, tool.open);
}

} // namespace sandpiper

#include "views/assurance/doctor_dialog.h"

#include "views/common/words.h"

namespace sandpiper {

DoctorDialog::DoctorDialog(LiveFleet &live, std::string host, QWidget *parent)
    : FormDialog(tr("Doctor: %1").arg(live.hostTitle(host)), tr("Check again"), parent)
    , m_live(live)
    , m_host(std::move(host))
    , m_examining(live.workers())
{
    DoctorDialog::submit();
}

void DoctorDialog::submit()
{
    const auto examine = [host = m_live.fleet().host(m_host)](const Call &call) -> Result<std::vector<Diagnosis>> {
        SP_TRY(host)->reconnect();
        return (*host)->diagnose({}, call);
    };
    showBusy(tr("Examining…"));
    m_examining.startLong(m_host, examine, [this](const Result<std::vector<Diagnosis>> &diagnoses) {
        QStringList paragraphs = diagnoses ? QStringList() : QStringList(shown(diagnoses.error()));
        for (const Diagnosis &diagnosis : diagnoses.value_or(std::vector<Diagnosis>()))
            paragraphs << "✕ " + shown(diagnosis.problem);
        if (paragraphs.isEmpty())
            showDone("✓ " + tr("No problems found. This host is ready to use."), Tone::Good);
        else
            showOutcome(paragraphs.join("\n\n"), Tone::Bad);
    });
}

} // namespace sandpiper

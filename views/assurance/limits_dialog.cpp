#include "views/assurance/limits_dialog.h"

#include "core/policy/profile_fields.h"
#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {

LimitsDialog::LimitsDialog(LiveFleet &live, SessionKey key, const ResourceLimits &limits, QWidget *parent)
    : FormDialog(tr("Limits"), tr("Apply"), parent)
    , m_live(live)
    , m_key(std::move(key))
    , m_changing(live.workers())
{
    addWideField(makeParagraph(tr("Limits apply immediately and after every restart. The memory limit includes swap."),
                               "muted"));
    for (const std::string_view name : {"memory", "cpus", "processes"}) {
        const ProfileField &field = *std::ranges::find(profileFields(), name, &ProfileField::key);
        QLineEdit *edit = m_fields[name] = makeField(shown(name), shown(field.label), shown(field.hint));
        edit->setText(shown(field.get({.limits = limits})));
        addField(shown(field.label), edit);
    }
    m_fields.at("memory")->setFocus();
}

void LimitsDialog::submit()
{
    Profile typed;
    for (const auto &[name, edit] : m_fields) {
        if (const Result<void> set = setProfileField(typed, name, edit->text().toStdString()); !set) {
            showOutcome(shown(set.error()), Tone::Bad);
            return;
        }
    }
    const SessionRow *row = m_live.row(m_key);
    const std::uint64_t used = row && row->usage ? row->usage->memoryBytes.value_or(0) : 0;
    if (typed.limits.memory && *typed.limits.memory < used)
        askToConfirm(this, tr("Set a limit below its current usage?"),
                     tr("It is using %1 now, so the kernel may kill its programs.").arg(shown(formatSize(used))),
                     tr("Apply"), [this, wanted = typed.limits] { apply(wanted); });
    else
        apply(typed.limits);
}

void LimitsDialog::apply(const ResourceLimits &wanted)
{
    showBusy(tr("Applying…"));
    m_changing.start(
        m_key.host,
        [session = m_live.open(m_key), wanted](const Call &call) -> Result<void> {
            return SP_TRY(session)->changeLimits(wanted, call);
        },
        [this, wanted](const Result<void> &outcome) {
            if (outcome)
                showDone(tr("The engine now reports %1.").arg(shown(wanted.text())), Tone::Good);
            else
                showOutcome(shown(outcome.error()), Tone::Bad);
        });
}

} // namespace sandpiper

#include "views/shell/settings_dialog.h"

#include "core/base/text.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QComboBox>

namespace sandpiper {

SettingsDialog::SettingsDialog(LiveFleet &live, QWidget *parent)
    : FormDialog(tr("Settings"), tr("Save"), parent)
    , m_live(live)
    , m_theme(makeChoice("theme", tr("Theme")))
    , m_retention(makeField("retention", tr("How long activity is kept"), tr("For ever, or a time such as 90 days")))
    , m_saving(live.workers())
{
    const Preferences &present = live.preferences();
    m_theme->addItems({tr("Follow the desktop"), tr("Light"), tr("Dark")});
    m_theme->setCurrentIndex(static_cast<int>(present.theme));
    addField(tr("&Theme"), m_theme);
    for (const Alert::Kind kind : Alert::kinds) {
        QCheckBox *box = m_alerts[kind] = makeCheckBox(shown(nameOf(kind)), titleOf(kind));
        box->setChecked(!present.mutedAlerts.contains(kind));
        addField(kind == Alert::kinds.front() ? tr("&Notify of") : QString(), box);
    }
    if (present.keepsActivityFor)
        m_retention->setText(shown(counted(present.keepsActivityFor->count(), "day")));
    addField(tr("&Activity"), m_retention);
    addField({}, makeParagraph(tr("How long activity is kept. Older activity is deleted."), "muted"));
}

void SettingsDialog::submit()
{
    const Result<std::optional<std::chrono::days>> retention = parseRetention(m_retention->text().toStdString());
    if (!retention) {
        showOutcome(shown(retention.error()), Tone::Bad);
        return;
    }
    Preferences chosen{.theme = static_cast<size_t>(m_theme->currentIndex()), .keepsActivityFor = *retention};
    for (const auto &[kind, box] : m_alerts) {
        if (!box->isChecked())
            chosen.mutedAlerts.insert(kind);
    }
    const std::chrono::days before = m_live.preferences().keepsActivityFor.value_or(std::chrono::days::max());
    const std::chrono::days after = retention->value_or(std::chrono::days::max());
    if (after >= before)
        save(chosen);
    else
        askToConfirm(this, tr("Delete old activity?"),
                     tr("Activity that is more than %1 days old is permanently deleted, now and from now on.")
                         .arg(after.count()),
                     tr("Delete"), [this, chosen] { save(chosen); });
}

void SettingsDialog::save(const Preferences &chosen)
{
    showBusy(tr("Saving…"));
    m_saving.start(
        Workers::inOrder,
        [&fleet = m_live.fleet(), chosen](const Call &call) {
            return fleet.checkWritable().and_then(
                [&] { return savePreferences(fleet.folders().settings, chosen, call); });
        },
        [this, theme = chosen.theme](const Result<void> &saved) {
            if (!saved) {
                showOutcome(shown(saved.error()), Tone::Bad);
                return;
            }
            if (theme != m_live.preferences().theme)
                Q_EMIT themeSaved(static_cast<Theme::Choice>(theme));
            m_live.refreshSettings();
            accept();
        });
}

} // namespace sandpiper

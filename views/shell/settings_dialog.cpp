#include "views/shell/settings_dialog.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/recorder/disk_budget.h"
#include "core/recorder/recorder_process.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>

namespace sandpiper {

SettingsDialog::SettingsDialog(LiveFleet &live, QWidget *parent)
    : FormDialog(tr("Settings"), tr("Save"), parent)
    , m_live(live)
    , m_theme(makeChoice("theme", tr("Theme")))
    , m_retention(makeField("retention", tr("How long activity is kept"), tr("For ever, or a time such as 90 days")))
    , m_records(makeCheckBox("records", tr("Record in the background, also when the window is closed")))
    , m_atLogin(makeCheckBox("recordAtLogin", tr("Start recording when I log in")))
    , m_budget(makeField("diskBudget", tr("The disk budget of the recording"), tr("A size such as 2 GiB")))
    , m_budgetUse(makeParagraph({}, "muted"))
    , m_measuring(live.workers())
    , m_saving(live.workers())
{
    const Preferences &present = live.preferences();
    m_theme->addItems({tr("Follow the desktop"), tr("Light"), tr("Dark")});
    m_theme->setCurrentIndex(static_cast<int>(present.theme));
    addField(tr("&Theme"), m_theme);
    auto *kinds = new QWidget;
    auto *grid = new QGridLayout(kinds);
    grid->setContentsMargins({});
    for (const Alert::Kind kind : Alert::kinds) {
        QCheckBox *box = m_alerts[kind] = makeCheckBox(shown(nameOf(kind)), titleOf(kind));
        box->setChecked(!present.mutedAlerts.contains(kind));
        grid->addWidget(box, kind / 2, kind % 2);
    }
    kinds->setFocusProxy(m_alerts.begin()->second);
    addField(tr("&Notify of"), kinds);
    if (present.keepsActivityFor)
        m_retention->setText(shown(counted(present.keepsActivityFor->count(), "day")));
    addField(tr("&Activity"), m_retention);
    addField({}, makeParagraph(tr("How long activity is kept. Older activity is deleted."), "muted"));
    addRecorderFields();

    QPushButton *team = makeButton("team", tr("Team's recorder…"));
    addSideButton(team);
    connect(team, &QPushButton::clicked, this, &SettingsDialog::teamRequested);
}

void SettingsDialog::addRecorderFields()
{
    m_records->setChecked(m_live.preferences().recordsInBackground);
    m_atLogin->setEnabled(false);
    m_budget->setText(shown(formatSize(m_live.preferences().diskBudget)));
    m_budgetUse->setObjectName("budgetUse");
    const QString purpose = tr("For programs, output, usage and automatic checkpoints. When it is full, the oldest are "
                               "dropped.");
    m_budgetUse->setText(purpose);
    addField(tr("&Recorder"), m_records);
    addField({}, m_atLogin);
    addField(tr("&Disk budget"), m_budget);
    addField({}, m_budgetUse);

    const auto measure = [&fleet = m_live.fleet()](const Call &) {
        return std::pair(RecorderProcess(fleet.environment()).startsAtLogin(), measureRecording(fleet));
    };
    m_measuring.start({}, measure, [this, purpose](const std::pair<bool, Result<RecordingSize>> &found) {
        const auto &[startsAtLogin, size] = found;
        m_atLogin->setChecked(startsAtLogin);
        m_atLogin->setEnabled(m_records->isChecked());
        connect(m_records, &QCheckBox::toggled, m_atLogin, &QWidget::setEnabled);
        if (size)
            m_budgetUse->setText(purpose + ' '
                                 + tr("They take %1 now.").arg(shown(formatSize(size->journal + size->checkpoints))));
        fitHeight();
    });
}

void SettingsDialog::submit()
{
    const Result<std::optional<std::chrono::days>> retention = parseRetention(m_retention->text().toStdString());
    const Result<std::uint64_t> budget = parseDiskBudget(m_budget->text().toStdString());
    if (!retention || !budget) {
        showOutcome(retention ? problemIn(budget) : problemIn(retention), Tone::Bad);
        return;
    }

    Preferences chosen{.theme = static_cast<size_t>(m_theme->currentIndex()),
                       .keepsActivityFor = *retention,
                       .recordsInBackground = m_records->isChecked(),
                       .diskBudget = *budget};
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
        [&fleet = m_live.fleet(), chosen,
         atLogin = m_atLogin->isEnabled() ? std::optional(m_atLogin->isChecked())
                                          : std::nullopt](const Call &call) -> Result<void> {
            SP_TRY(fleet.checkWritable());
            const auto change = [&chosen](Preferences &stored) -> Result<void> {
                const Preferences before = std::exchange(stored, chosen);
                stored.thresholds = before.thresholds;
                stored.savedFilters = before.savedFilters;
                return {};
            };
            SP_TRY(editPreferences(fleet.folders().settings, change, call));
            const RecorderProcess recorder(fleet.environment());
            if (!chosen.recordsInBackground)
                return recorder.turnOff(call);
            if (atLogin)
                SP_TRY(recorder.setStartsAtLogin(*atLogin));
            return recorder.startUnlessOff(call).map([](bool) {});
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

#include "views/shell/first_quit_dialog.h"

#include "core/recorder/recorder_process.h"
#include "views/common/words.h"

#include <QCheckBox>

namespace sandpiper {

FirstQuitDialog::FirstQuitDialog(LiveFleet &live, QWidget *parent)
    : FormDialog(tr("Recording goes on"), tr("Quit"), parent)
    , m_live(live)
    , m_keepsRecording(makeCheckBox("keepRecording", tr("&Keep recording in the background")))
    , m_atLogin(makeCheckBox("recordAtLogin", tr("Also start recording when I &log in")))
    , m_saving(live.workers())
{
    setObjectName("firstQuit");
    addWideField(makeParagraph(tr("After you quit, Sandpiper goes on recording what agents run and change, and tells "
                                  "you when one needs you. You can change this in Settings.")));
    addWideField(m_keepsRecording);
    addWideField(m_atLogin);
    m_keepsRecording->setChecked(true);
    connect(m_keepsRecording, &QCheckBox::toggled, m_atLogin, &QWidget::setEnabled);
}

void FirstQuitDialog::submit()
{
    const auto save = [&fleet = m_live.fleet(), keeps = m_keepsRecording->isChecked(),
                       atLogin = m_atLogin->isChecked()](const Call &call) {
        const RecorderProcess recorder(fleet.environment());
        if (!keeps)
            return recorder.turnOff(call);
        return atLogin ? recorder.setStartsAtLogin(true) : Result<void>();
    };
    showBusy(tr("Saving…"));
    m_saving.start(Workers::inOrder, save, [this](const Result<void> &saved) {
        if (saved)
            accept();
        else
            showOutcome(shown(saved.error()), Tone::Bad);
    });
}

} // namespace sandpiper

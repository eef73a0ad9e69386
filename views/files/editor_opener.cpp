#include "views/files/editor_opener.h"

#include "core/run/editor.h"
#include "views/common/words.h"

#include <QFile>
#include <QProcess>

namespace sandpiper {

EditorOpener::EditorOpener(LiveFleet &live, SessionKey key, Banner *report, QWidget *parent)
    : QObject(parent)
    , m_live(live)
    , m_key(std::move(key))
    , m_report(report)
    , m_checking(live.workers())
{}

QString EditorOpener::whyNot() const
{
    return problemIn(
        m_live.open(m_key).and_then([](const auto &session) { return run::checkOpensInEditor(*session); }));
}

void EditorOpener::open(const std::string &file)
{
    struct Prospect
    {
        std::vector<std::string> warnings;
        std::vector<std::string> command;
    };
    const auto check = [session = m_live.open(m_key), file](const Call &call) -> Result<Prospect> {
        const run::EditorTarget target = SP_TRY(run::findForEditor(SP_TRY(session), file, call));
        const auto command =
            SP_TRY(run::editorCommandFor(target.path, run::EditorPlace::Desktop, (*session)->host().environment()));
        return Prospect{target.warnings, command};
    };
    m_report->showMessage(tr("Looking for changed files that an editor may run…"));
    m_checking.startLong(m_key.host, check, [this](const Result<Prospect> &prospect) {
        m_report->showDismissible(problemIn(prospect), Tone::Bad);
        if (!prospect)
            return;
        QStringList lines;
        for (const std::string &warning : prospect->warnings)
            lines << shown(warning);
        const auto go = [this, command = prospect->command] { launch(command); };
        if (lines.isEmpty())
            go();
        else
            askToConfirm(qobject_cast<QWidget *>(parent()), tr("Open it in your editor?"),
                         tr("An editor may run these changed files, outside the sandbox:") + '\n' + firstFew(lines, 12),
                         tr("Open"), go);
    });
}

void EditorOpener::launch(const std::vector<std::string> &command)
{
    QStringList words;
    for (const std::string &word : command)
        words << QFile::decodeName(word.c_str());
    if (!QProcess::startDetached(words.front(), words.mid(1)))
        m_report->showDismissible(tr("Your editor, %1, could not be started.").arg(shown(command.front())), Tone::Bad);
}

} // namespace sandpiper

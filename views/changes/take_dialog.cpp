#include "views/changes/take_dialog.h"

#include "core/base/system/disk.h"
#include "views/common/words.h"

#include <QLineEdit>

namespace sandpiper {

TakeDialog::TakeDialog(Workers &workers, std::shared_ptr<SessionHandle> session, QWidget *parent)
    : FormDialog(tr("Take the commits"), tr("Take"), parent)
    , m_session(std::move(session))
    , m_branch(makeField("branch", tr("The new branch")))
    , m_into(makeField("into", tr("The repository"), tr("The one that the sandbox worked in")))
    , m_taking(workers)
{
    setObjectName("takeDialog");
    m_branch->setText(shown(defaultBranchFor(m_session->info())));
    addWideField(makeParagraph(tr("The sandbox's commits become a branch in your repository. Your working files, your "
                                  "index and your other branches stay as they are, and no hook runs."),
                               "muted"));
    addField(tr("&Branch"), m_branch);
    addField(tr("&Repository"), m_into);
}

void TakeDialog::submit()
{
    const auto take =
        [session = m_session, branch = m_branch->text().trimmed().toStdString(),
         into = m_into->text().trimmed().toStdString()](const Call &call) -> Result<std::vector<TakenBranch>> {
        const std::string folder =
            into.empty() ? into : SP_TRY(realPath(Environment::ofThisProcess().expandHome(into)));
        return takeCommits(*session, {folder, branch}, call);
    };
    showBusy(tr("Taking…"));
    m_taking.startLong(m_session->info().host, take,
                       [this](const Result<std::vector<TakenBranch>> &taken) { showTaken(taken); });
}

void TakeDialog::showTaken(const Result<std::vector<TakenBranch>> &taken)
{
    if (!taken) {
        showOutcome(shown(taken.error()), Tone::Bad);
        return;
    }
    QStringList lines;
    for (const TakenBranch &one : *taken)
        lines << tr("%1 in %2 has %n commit(s) from the sandbox.", nullptr, static_cast<int>(one.commits))
                     .arg(shown(one.branch), shown(one.repository));
    m_branch->setEnabled(false);
    m_into->setEnabled(false);
    showDone(firstFew(lines), Tone::Good);
}

} // namespace sandpiper

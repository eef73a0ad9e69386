#include "views/changes/baseline_dialog.h"

namespace sandpiper {

BaselineDialog::BaselineDialog(LiveFleet &live, QWidget *parent)
    : FormDialog(tr("Compare with"), tr("Compare"), parent)
    , m_live(live)
    , m_name(makeField("baseline", tr("What to compare with"), tr("Such as origin/main, HEAD~2, 30m or local/other")))
{
    setObjectName("baselineDialog");
    addWideField(makeParagraph(tr("Name a commit, a branch or a tag of the sandbox's repository, an age, or another "
                                  "session as HOST/SESSION."),
                               "muted"));
    addWideField(m_name);
    m_name->setFocus();
}

void BaselineDialog::submit()
{
    const std::string typed = m_name->text().trimmed().toStdString();
    const SessionAddress address = SessionAddress::parse(typed);
    const Result<Version> version = Version::parse(typed);
    if (!address.nameOrId.empty() && m_live.host(address.host)) {
        Q_EMIT chosen({.otherSession = typed});
    } else if (version && version->kind != Version::Present) {
        Q_EMIT chosen({*version});
    } else {
        showOutcome(version ? tr("Choose an earlier state, not the current one.") : shown(version.error()), Tone::Bad);
        return;
    }
    accept();
}

} // namespace sandpiper

#include "views/common/widgets/name_dialog.h"

#include "core/base/path.h"
#include "views/common/words.h"

namespace sandpiper {

NameDialog::NameDialog(Workers &workers, Terms terms, QWidget *parent)
    : FormDialog(terms.title, terms.verb, parent)
    , m_terms(std::move(terms))
    , m_name(makeField("name", tr("Name")))
    , m_working(workers)
{
    auto *folder = new ElidedLabel("muted");
    folder->setLine(shown(m_terms.folder));
    addField(tr("In"), folder);
    addField(tr("&Name"), m_name);
    m_name->setText(shown(m_terms.formerName));
    const qsizetype dot = m_name->text().lastIndexOf('.');
    m_name->setFocus();
    m_name->setSelection(0, static_cast<int>(dot > 0 ? dot : m_name->text().size()));
}

void NameDialog::submit()
{
    const std::string name = m_name->text().trimmed().toStdString();
    if (!m_terms.formerName.empty() && m_name->text() == shown(m_terms.formerName)) {
        reject();
        return;
    }
    if (!path::isPlainName(name)) {
        showOutcome(name.empty() ? tr("A name is needed.") : tr("A name cannot contain a slash, or be “.” or “..”."),
                    Tone::Bad);
        return;
    }
    showBusy(tr("Working…"));
    const std::string file = path::join(m_terms.folder, name);
    m_working.startLong(
        {}, [work = m_terms.work, file](const Call &call) { return work(file, call); },
        [this, file](const Result<void> &outcome) {
            if (!outcome) {
                showOutcome(shown(outcome.error()), Tone::Bad);
                return;
            }
            accept();
            Q_EMIT named(file);
        });
}

} // namespace sandpiper

#include "views/sessions/open_by_id_dialog.h"

#include "views/common/words.h"

namespace sandpiper {

OpenByIdDialog::OpenByIdDialog(LiveFleet &live, std::string host, QWidget *parent)
    : FormDialog(tr("Find a closed session"), tr("Find"), parent)
    , m_live(live)
    , m_host(std::move(host))
    , m_id(makeField("id", tr("Session id")))
    , m_finding(live.workers())
{
    addField({}, makeParagraph(tr("The service cannot list the workspaces that it keeps, so only those that Sandpiper "
                                  "has seen are in the table. Finding a session does not start it."),
                               "muted"));
    addField(tr("&Id"), m_id);
    m_id->setFocus();
}

void OpenByIdDialog::submit()
{
    showBusy(tr("Looking…"));
    const auto find = [host = m_live.fleet().host(m_host),
                       id = m_id->text().trimmed().toStdString()](const Call &call) -> Result<SessionKey> {
        return SP_TRY(SP_TRY(host)->find(id, call))->info().key();
    };
    m_finding.start(m_host, find, [this](const Result<SessionKey> &key) {
        if (!key) {
            showOutcome(shown(key.error()), Tone::Bad);
            return;
        }
        accept();
        Q_EMIT found(*key);
    });
}

} // namespace sandpiper

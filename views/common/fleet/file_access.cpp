#include "views/common/fleet/file_access.h"

#include "views/common/words.h"

namespace sandpiper {

FileAccess::FileAccess(LiveFleet &live, SessionKey key, QObject *parent)
    : QObject(parent)
    , m_live(live)
    , m_key(std::move(key))
{}

void FileAccess::noteSessionChanged()
{
    const SessionRow *row = m_live.row(m_key);
    const bool isRunning = row && row->info.isAbleTo(Ability::LiveFiles);
    if (!isRunning)
        m_view = FileView::Passive;
    std::erase_if(m_wakeOffers,
                  [](const WakeOffer &offer) { return !offer.banner || offer.banner->messageId() != offer.messageId; });
    for (WakeOffer &offer : m_wakeOffers) {
        if (!isRunning && row && !offer.saysRunning)
            continue;
        offer.banner->showDismissible(isRunning ? tr("The session is running now, so you can try again.") : QString(),
                                      Tone::Plain);
        offer.messageId = offer.banner->messageId();
        offer.saysRunning = isRunning;
    }
}

Result<std::shared_ptr<SessionHandle>> FileAccess::toRead() const
{
    return m_live.open(m_key, m_view);
}

Result<std::shared_ptr<SessionHandle>> FileAccess::toRecall() const
{
    if (Result<std::shared_ptr<SessionHandle>> session = toRead())
        return session;
    return SP_TRY(m_live.fleet().host(m_key.host))->openRecord(m_key.id, m_name.empty() ? m_key.id : m_name);
}

Result<std::shared_ptr<SessionHandle>> FileAccess::open(Need need) const
{
    std::shared_ptr<SessionHandle> session = SP_TRY(m_live.open(m_key, FileView::Live));
    SP_TRY(session->host().checkWritable());
    SP_TRY(need == Need::Editing ? session->allowsEditingFiles() : session->allowsWritingFiles());
    return session;
}

bool FileAccess::wakingWouldLift(const Error &error) const
{
    const SessionRow *row = m_live.row(m_key);
    return error.kind == ErrorKind::Conflict && row && row->info.isAbleTo(Ability::Start);
}

std::shared_ptr<SessionHandle> FileAccess::toChange(Need need, Banner *banner)
{
    const Result<std::shared_ptr<SessionHandle>> session = open(need);
    if (session) {
        banner->showMessage({});
        return *session;
    }
    if (wakingWouldLift(session.error())) {
        const SessionInfo &info = m_live.row(m_key)->info;
        banner->showMessage(tr("That needs a running session, and this one is %1. Nothing was changed.")
                                .arg(shown(info.stateInWords())),
                            Tone::Asleep, {titleOf(Ability::Start, info), [this] { Q_EMIT wakeRequested(); }});
        m_wakeOffers.push_back({banner, banner->messageId()});
    } else {
        banner->showDismissible(shown(session.error()), Tone::Bad);
    }
    return nullptr;
}

QString FileAccess::whyNever(Need need) const
{
    const Result<std::shared_ptr<SessionHandle>> session = open(need);
    return session || wakingWouldLift(session.error()) ? QString() : shown(session.error());
}

} // namespace sandpiper

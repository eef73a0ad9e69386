#include "views/sessions/session_actions.h"

#include "views/common/words.h"
#include "views/operations/quarantine_dialog.h"
#include "views/sessions/action_dialog.h"

#include <QMenu>

#include <algorithm>

namespace sandpiper {

SessionActions::SessionActions(LiveFleet &live, Banner *report, QWidget *page)
    : QObject(page)
    , m_live(live)
    , m_report(report)
    , m_page(page)
{}

bool SessionActions::needsPreview(Ability action, const std::vector<SessionKey> &keys) const
{
    const SessionRow *only = keys.size() == 1 ? m_live.row(keys.front()) : nullptr;
    return !only || !destructionBy(action, only->info).empty()
           || !m_live.evictions(action, keys)[keys.front()].text().empty();
}

std::vector<SessionKey> SessionActions::oneOfEachKind(const std::vector<const SessionRow *> &rows)
{
    std::vector<SessionKey> kept;
    std::map<std::pair<std::string_view, SessionState>, std::vector<Abilities>> seen;
    for (const SessionRow *row : rows) {
        const SessionInfo &info = row->info;
        std::vector<Abilities> &kinds = seen[{info.host, info.state}];
        // Keep at least two, so that several are not taken for one.
        if (kept.size() < 2 || std::ranges::count(kinds, info.abilities) == 0) {
            kinds.push_back(info.abilities);
            kept.push_back(info.key());
        }
    }
    return kept;
}

bool SessionActions::isOffered(Ability action, const std::vector<SessionKey> &keys) const
{
    return std::ranges::any_of(keys, [&](const SessionKey &key) {
        const SessionRow *row = m_live.row(key);
        return row && row->info.abilities.has(action) && row->info.traits->action(action).isInMenus;
    });
}

QString SessionActions::title(Ability action, const std::vector<SessionKey> &keys) const
{
    return ActionDialog::verbFor(m_live, action, keys) + (needsPreview(action, keys) ? "…" : "");
}

QString SessionActions::whyNot(Ability action, const std::vector<SessionKey> &keys) const
{
    if (keys.empty())
        return tr("Select a session first.");
    const auto ask = [&](const SessionKey &key) {
        return m_live.open(key).and_then([action](const auto &open) { return open->allows(action); });
    };
    // A session's row rules out most actions more cheaply than opening the session would.
    const auto isAllowed = [&](const SessionKey &key) {
        const SessionRow *row = m_live.row(key);
        return row && row->info.isAbleTo(action) && ask(key);
    };
    return std::ranges::any_of(keys, isAllowed) ? QString() : problemIn(ask(keys.back()));
}

void SessionActions::perform(Ability action, const std::vector<SessionKey> &keys, Preview preview)
{
    if (const QString reason = whyNot(action, keys); !reason.isEmpty()) {
        m_report->showDismissible(reason, Tone::Warning);
        return;
    }
    if (preview == Preview::Always || needsPreview(action, keys)) {
        (new ActionDialog(m_live, action, keys, m_page))->open();
        return;
    }

    const std::shared_ptr<SessionHandle> session = m_live.open(keys.front()).value();
    const QString what = title(action, keys) + ' ' + shown(session->info().name);
    m_jobs.remove_if([](const Job &job) { return !job.isRunning(); });
    Job &job = m_jobs.emplace_back(m_live.workers());
    struct Wait
    {
        bool isOver = false;
        std::optional<int> messageId;
    };
    const auto wait = std::make_shared<Wait>();
    job.start(
        keys.front().host, [session, action](const Call &call) { return session->change(action, call); },
        [this, what, wait](const Result<void> &outcome) {
            wait->isOver = true;
            if (!outcome)
                m_report->showDismissible(tr("%1 failed. %2").arg(what, shown(outcome.error())), Tone::Bad);
            else if (m_report->messageId() == wait->messageId)
                m_report->showMessage({});
        });
    // A quick change needs no message, and the page should not jump for one.
    QTimer::singleShot(600ms, this, [this, what, wait] {
        if (wait->isOver)
            return;
        m_report->showMessage(tr("%1: waiting for its host…").arg(what));
        wait->messageId = m_report->messageId();
    });
}

void SessionActions::fillMenu(QMenu &menu, const std::vector<SessionKey> &keys)
{
    menu.setToolTipsVisible(true);
    for (const Ability action : lifecycleActions) {
        if (!isOffered(action, keys))
            continue;
        if (action == Ability::Remove)
            menu.addSeparator();
        QAction *item =
            menu.addAction(iconOf(action), title(action, keys), this, [this, action, keys] { perform(action, keys); });
        const QString reason = whyNot(action, keys);
        item->setEnabled(reason.isEmpty());
        item->setToolTip(plainToolTip(reason));
    }
}

void SessionActions::addIncidentActions(QMenu &menu, const std::vector<SessionKey> &keys)
{
    if (keys.size() != 1)
        return;
    menu.setToolTipsVisible(true);
    const SessionKey &key = keys.front();
    const auto askToCut = [this, key] {
        const SessionRow *row = m_live.row(key);
        askToConfirm(m_page, tr("Cut the network of %1?").arg(row ? shown(row->info.address()) : QString()),
                     tr("Its connections break, and it can make no new ones until you restore the network. Its "
                        "programs go on running."),
                     tr("Cut"), [this, key] { setNetworkCut(key, true); });
    };
    const QString reason = whyNot(Ability::CutNetwork, keys);
    for (QAction *item :
         {menu.addAction(Theme::icon("network"), tr("Cut the network…"), this, askToCut),
          menu.addAction(tr("Restore the network"), this, [this, key] { setNetworkCut(key, false); })}) {
        item->setEnabled(reason.isEmpty());
        item->setToolTip(plainToolTip(reason));
    }
    const QString obstacle =
        problemIn(m_live.open(key).and_then([](const auto &open) { return checkQuarantine(*open); }));
    QAction *contain =
        menu.addAction(Theme::icon("quarantine"), tr("Quarantine…"), this, [this, keys] { askToQuarantine(keys); });
    contain->setEnabled(obstacle.isEmpty());
    contain->setToolTip(plainToolTip(obstacle));
}

void SessionActions::askToQuarantine(const std::vector<SessionKey> &keys)
{
    if (keys.size() != 1) {
        m_report->showDismissible(tr("Select one session to quarantine."), Tone::Warning);
        return;
    }
    const auto session = m_live.open(keys.front());
    if (const Result<void> possible = session.and_then([](const auto &open) { return checkQuarantine(*open); }))
        (new QuarantineDialog(m_live, *session, m_page))->open();
    else
        m_report->showDismissible(shown(possible.error()), Tone::Warning);
}

void SessionActions::setNetworkCut(const SessionKey &key, bool isCut)
{
    const auto change = [session = m_live.open(key), isCut](const Call &call) -> Result<std::string> {
        return SP_TRY(session)->setNetworkCut(isCut, call);
    };
    m_report->showMessage(isCut ? tr("Cutting the network…") : tr("Restoring the network…"));
    m_jobs.emplace_back(m_live.workers()).start(key.host, change, [this, isCut](const Result<std::string> &measured) {
        if (measured)
            m_report->showDismissible(
                (isCut ? tr("The network is cut. %1") : tr("The network is restored. %1")).arg(shown(*measured)),
                Tone::Plain);
        else
            m_report->showDismissible(shown(measured.error()), Tone::Bad);
        m_live.refresh();
    });
}

} // namespace sandpiper

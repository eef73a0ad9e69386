#include "views/sessions/action_dialog.h"

#include "core/base/text.h"
#include "core/review/untaken_work.h"
#include "views/changes/bulk_export_dialog.h"
#include "views/common/host_colour.h"
#include "views/common/widgets/widgets.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {

ActionDialog::ActionDialog(LiveFleet &live, Ability action, const std::vector<SessionKey> &keys, QWidget *parent)
    : QDialog(parent)
    , m_live(live)
    , m_action(action)
    , m_verb(verbFor(live, action, keys))
    , m_finding(live.workers())
    , m_previewing(Throttle::fleetWide, [this] { preview(); })
    , m_table(makeTable("steps", tr("What happens to each session")))
    , m_heading(makeParagraph({}, "title"))
    , m_purge(makeCheckBox("purge", tr("Also delete unnamed volumes")))
    , m_export(makeButton("exportFirst", tr("Export first…")))
    , m_cancel(makeButton("cancel", tr("Cancel")))
{
    bool destroys = false;
    std::map<SessionKey, Eviction> evicted = live.evictions(action, keys);
    bool leavesData = false;
    for (const SessionKey &key : keys) {
        const SessionRow *row = live.row(key);
        if (!row)
            continue;
        Step &step = m_steps.emplace_back(Step{key, shown(row->info.address())});
        const auto opened = live.open(key);
        if (const Result<void> allowed = opened.and_then([action](const auto &open) { return open->allows(action); })) {
            step.session = *opened;
            destroys |= !destructionBy(action, row->info).empty() || !evicted[key].closes.empty();
            leavesData |= row->info.traits->removalLeavesVolumes;
        } else {
            step.progress = Progress::Skipped;
            step.words = tr("Skipped: %1").arg(shown(allowed.error().message));
        }
    }

    const auto outcomeCell = [](const Step &step) {
        constexpr std::array tones = {Tone::Plain, Tone::Muted, Tone::Muted, Tone::Muted, Tone::Good, Tone::Bad};
        return Cell{step.words, {}, tones.at(static_cast<size_t>(step.progress))};
    };
    m_model = new ListModel<Step>(
        {{tr("Session"),
          [&live](const Step &step) {
              return Cell{.text = step.name, .icon = hostSwatch(live.hostColour(step.key.host))};
          }},
         {tr("What happens"), outcomeCell}},
        [](const Step &step) { return step.key.host + '/' + step.key.id; }, this);
    m_table->setModel(m_model);
    m_table->setWordWrap(true);
    m_table->setSelectionMode(QTableView::NoSelection);
    m_table->setVerticalScrollMode(QTableView::ScrollPerPixel);
    m_table->setColumnWidth(0, 270);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->verticalHeader()->setMinimumSectionSize(42);
    m_table->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);

    setObjectName("actionDialog");
    setWindowTitle(m_verb);
    setAttribute(Qt::WA_DeleteOnClose);
    // Beside Cancel, a bare "Close" would seem to mean the dialog.
    const QString confirmation =
        action == Ability::Remove ? m_verb + ' ' + (keys.size() == 1 ? tr("session") : tr("sessions")) : m_verb;
    m_confirm = makeButton("confirm", confirmation, destroys ? "danger" : "primary");
    setLayout(makeColumn({m_heading, Grow{m_table}, makeRow({m_export, m_purge, Stretch(), m_cancel, m_confirm})},
                         {pageMargin, pageMargin, pageMargin, pageMargin}, 12));
    resize(820, 250 + 44 * std::min<int>(static_cast<int>(m_steps.size()), 9));
    m_purge->setVisible(action == Ability::Remove && leavesData);
    m_export->setVisible(destroys && (action == Ability::Remove || action == Ability::Purge));
    if (!m_export->isHidden())
        findUnexportedWork();
    QPushButton *usual = destroys ? m_cancel : m_confirm;
    usual->setDefault(true);
    usual->setFocus();

    connect(m_purge, &QCheckBox::toggled, this, &ActionDialog::preview);
    // Who is at risk may change while the question is open.
    connect(&live, &LiveFleet::rowsUpdated, &m_previewing, &Throttle::request);
    connect(m_export, &QPushButton::clicked, this, &ActionDialog::offerExport);
    connect(m_cancel, &QPushButton::clicked, this, &ActionDialog::reject);
    connect(m_confirm, &QPushButton::clicked, this, &ActionDialog::carryOut);
    preview();
}

QString ActionDialog::verbFor(const LiveFleet &live, Ability action, const std::vector<SessionKey> &keys)
{
    std::set<QString> names;
    for (const SessionKey &key : keys) {
        if (const SessionRow *row = live.row(key); row && (action != Ability::Start || row->info.isAbleTo(action)))
            names.insert(titleOf(action, row->info));
    }
    const SessionRow *first = keys.empty() ? nullptr : live.row(keys.front());
    if (names.empty() && first)
        return titleOf(action, first->info);
    return names.size() == 1 ? *names.begin() : titleOf(action, {});
}

/// The check box speaks of volumes, and must not take a service's workspace with them.
Ability ActionDialog::actionFor(const Step &step) const
{
    return m_purge->isChecked() && step.session->info().traits->removalLeavesVolumes ? Ability::Purge : m_action;
}

qsizetype ActionDialog::count(Progress progress) const
{
    return std::ranges::count(m_steps, progress, &Step::progress);
}

std::vector<SessionKey> ActionDialog::plannedKeys() const
{
    std::vector<SessionKey> keys;
    for (const Step &step : m_steps) {
        if (step.progress == Progress::Planned)
            keys.push_back(step.key);
    }
    return keys;
}

void ActionDialog::offerExport()
{
    connect(askToExport(m_live, plannedKeys(), this), &QDialog::finished, this, &ActionDialog::findUnexportedWork);
}

void ActionDialog::findUnexportedWork()
{
    std::vector<std::shared_ptr<SessionHandle>> sessions;
    for (const Step &step : m_steps) {
        if (step.progress == Progress::Planned)
            sessions.push_back(step.session);
    }
    const auto find = [sessions](const Call &call) {
        std::map<SessionKey, QString> warnings;
        for (const std::shared_ptr<SessionHandle> &session : sessions) {
            const SessionInfo &info = session->info();
            const UnsavedWork unsaved = unsavedWorkOf(session, call);
            if (unsaved.isUnexported)
                warnings[info.key()] += "\n▲ " + tr("Its latest work has not been exported.");
            if (unsaved.isUntaken)
                warnings[info.key()] +=
                    "\n▲ "
                    + tr("It has work that you have not taken. Take it in its Changes tab, or later "
                         "with “sandpiperctl take %1”.")
                          .arg(shown(info.address()));
        }
        return warnings;
    };
    m_finding.startLong({}, find, [this](std::map<SessionKey, QString> warnings) {
        m_unsavedWork = std::move(warnings);
        preview();
    });
}

void ActionDialog::preview()
{
    if (m_confirm->isHidden() && isVisible())
        return;
    std::vector<SessionKey> keys;
    std::ranges::transform(m_steps, std::back_inserter(keys), &Step::key);
    std::map<SessionKey, Eviction> evicted = m_live.evictions(m_action, keys);
    for (Step &step : m_steps) {
        if (step.progress != Progress::Planned)
            continue;
        const std::string others = evicted[step.key].text();
        step.words = shown(consequenceOf(actionFor(step), step.session->info()));
        if (!others.empty())
            step.words = (m_action == Ability::Start ? QString() : step.words + '\n') + "▲ " + shown(others);
        step.words += m_unsavedWork[step.key];
    }
    m_heading->setText(tr("%1 %2?").arg(m_verb, tr("%n session(s)", nullptr, count(Progress::Planned))));
    m_confirm->setEnabled(count(Progress::Planned) > 0);
    m_model->update(mergedSteps());
}

/// Returns one step for all the sessions of a host that fare alike, so that a long list says each thing once.
std::vector<ActionDialog::Step> ActionDialog::mergedSteps() const
{
    std::vector<Step> merged;
    std::vector<QStringList> names;
    std::map<std::pair<std::string, QString>, size_t> places;
    for (const Step &step : m_steps) {
        const auto [place, isNew] = places.try_emplace({step.key.host, step.words}, merged.size());
        if (isNew) {
            merged.push_back(step);
            names.emplace_back();
        }
        names[place->second] << step.name;
    }
    for (size_t place = 0; place < merged.size(); ++place)
        merged[place].name = firstFew(names[place], 12);
    return merged;
}

void ActionDialog::carryOut()
{
    m_confirm->hide();
    m_export->hide();
    m_purge->setEnabled(false);
    for (Step &step : m_steps) {
        if (step.progress == Progress::Planned) {
            step.progress = Progress::Queued;
            step.words = tr("Waiting for its turn…");
        }
    }
    startQueuedSteps();
    showSteps();
}

bool ActionDialog::needsSlot(const Step &step) const
{
    return step.session->info().traits->action(m_action).needsSlot;
}

/// Steps that need a slot go one at a time on each host, and after the others there, which may free one.
void ActionDialog::startQueuedSteps()
{
    std::set<std::string> busyHosts;
    for (const Step &step : m_steps) {
        if (step.progress == Progress::Working || (step.progress == Progress::Queued && !needsSlot(step)))
            busyHosts.insert(step.key.host);
    }
    for (size_t place = 0; place < m_steps.size(); ++place) {
        Step &step = m_steps[place];
        if (step.progress != Progress::Queued || (needsSlot(step) && !busyHosts.insert(step.key.host).second))
            continue;
        step.progress = Progress::Working;
        step.words = tr("Working…");
        m_jobs.emplace_back(m_live.workers())
            .start(
                step.key.host,
                [session = step.session, action = actionFor(step)](const Call &call) {
                    return session->change(action, call);
                },
                [this, place](const Result<void> &outcome) { finish(place, outcome); });
    }
}

void ActionDialog::finish(size_t step, const Result<void> &outcome)
{
    m_steps[step].progress = outcome ? Progress::Done : Progress::Failed;
    m_steps[step].words = outcome ? "✓ " + tr("Done") : "✕ " + shown(outcome.error());
    startQueuedSteps();
    showSteps();
    // One session's success shows well enough in its row.
    if (outcome && m_steps.size() == 1)
        accept();
}

void ActionDialog::showSteps()
{
    QStringList tally = {tr("%1 done").arg(count(Progress::Done))};
    if (count(Progress::Failed) > 0)
        tally << tr("%1 failed").arg(count(Progress::Failed));
    if (count(Progress::Working) > 0)
        tally << tr("%1 to go").arg(count(Progress::Working) + count(Progress::Queued));
    m_heading->setText(m_verb + ": " + tally.join(", "));
    m_cancel->setText(count(Progress::Working) > 0 ? tr("Stop waiting") : tr("Done"));
    m_cancel->setDefault(true);
    m_cancel->setFocus();
    m_model->update(mergedSteps());
}

void ActionDialog::reject()
{
    if (count(Progress::Working) == 0) {
        QDialog::reject();
        return;
    }
    m_jobs.clear();
    for (Step &step : m_steps) {
        if (step.progress == Progress::Queued) {
            step.progress = Progress::Skipped;
            step.words = tr("Skipped: you stopped before its turn.");
        }
    }
    for (size_t step = 0; step < m_steps.size(); ++step) {
        if (m_steps[step].progress == Progress::Working)
            finish(step,
                   fail(ErrorKind::Cancelled, tr("Stopped waiting; the host may still complete it.").toStdString()));
    }
}

} // namespace sandpiper

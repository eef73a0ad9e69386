#include "views/workspace/work_section.h"

#include "core/base/units.h"
#include "core/run/login_store.h"
#include "views/common/words.h"

#include <algorithm>

namespace sandpiper {

WorkSection::WorkSection(LiveFleet &live, SessionKey key)
    : m_live(live)
    , m_key(std::move(key))
    , m_report(new Banner("workReport"))
    , m_editor(new EditorOpener(live, m_key, m_report, this))
    , m_open(makeButton("openInEditor", tr("Open in editor")))
    , m_keepLogin(makeButton("keepLogin", tr("Keep log-in")))
    , m_keeping(live.workers())
{
    m_keepLogin->setToolTip(
        plainToolTip(tr("Start this agent's next sandboxes with the log-in that it has made in this one.")));
    auto *buttons = new QWidget;
    buttons->setLayout(makeRow({m_keepLogin, m_open}));
    m_facts = new FactSection("work", tr("Work"), {150}, buttons);
    setLayout(makeColumn({m_facts, m_report}));

    connect(m_open, &QPushButton::clicked, this, [this] { m_editor->open(); });
    connect(m_keepLogin, &QPushButton::clicked, this, &WorkSection::keepLogin);
    connect(&live, &LiveFleet::rowsUpdated, this, [this](const std::vector<SessionKey> &keys) {
        if (std::ranges::count(keys, m_key) > 0)
            refresh();
    });
    connect(&live, &LiveFleet::rowsLeft, this, &WorkSection::refresh);
    connect(&live, &LiveFleet::hostsUpdated, this, &WorkSection::refresh);

    const auto load = [folder = live.fleet().folders().settings](const Call &) { return loadKnownAgents(folder); };
    m_keeping.start(m_key.host, load, [this](const Result<std::vector<KnownAgent>> &agents) {
        for (const KnownAgent &agent : agents.value_or(std::vector<KnownAgent>())) {
            if (!agent.login.empty())
                m_agentsWithLogin.insert(agent.name);
        }
        refresh();
    });
    QMetaObject::invokeMethod(this, &WorkSection::refresh, Qt::QueuedConnection);
}

void WorkSection::refresh()
{
    const SessionRow *row = m_live.row(m_key);
    const Work work = row && row->work ? *row->work : Work();
    const QString whyNoEditor = m_editor->whyNot();
    setVisible(row != nullptr);
    if (!row)
        return;
    setAvailable(m_open, whyNoEditor);
    setOffered(m_open, !work.agent.empty() || whyNoEditor.isEmpty());
    setOffered(m_keepLogin, m_agentsWithLogin.contains(work.agent) && !m_live.fleet().isReadOnly());

    const bool isCopy = !work.project.empty() && row->info.suppliedFolder.empty();
    std::vector<std::vector<Cell>> rows;
    for (const auto &[name, value] :
         {std::pair{tr("Agent"), work.agentTitle.empty() ? row->info.tool : work.agentTitle},
          {tr("Now"), row->lastCommand ? commandText(*row->lastCommand).toStdString() : ""},
          {tr("Its last words"), row->agentNote()},
          {isCopy ? tr("A copy of") : tr("Project"), work.project},
          {tr("Began on branch"), work.branch},
          {tr("Changes"), row->figures.changes ? changesText(*row->figures.changes).toStdString() : ""},
          {tr("Disk"), row->figures.diskBytes ? formatSize(*row->figures.diskBytes) : ""},
          {tr("Folder"), row->info.workDirOnHost == work.project ? "" : row->info.workDirOnHost}}) {
        if (!value.empty())
            rows.push_back({{name, {}, Tone::Muted}, {shown(value)}});
    }
    m_facts->setRows(std::move(rows), tr("Nothing has been seen yet"));
}

void WorkSection::keepLogin()
{
    const auto keep = [session = m_live.open(m_key), store = run::LoginStore(m_live.fleet().folders())](
                          const Call &call) -> Result<std::string> { return store.keep(*SP_TRY(session), call); };
    m_keeping.start(m_key.host, keep, [this](const Result<std::string> &agent) {
        if (agent)
            m_report->showDismissible(
                tr("Its next sandboxes start with this log-in. “sandpiperctl login forget %1” deletes it.")
                    .arg(shown(*agent)),
                Tone::Plain);
        else
            m_report->showDismissible(shown(agent.error()), Tone::Warning);
    });
}

} // namespace sandpiper

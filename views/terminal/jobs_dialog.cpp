#include "views/terminal/jobs_dialog.h"

#include "core/gate/session_background.h"

#include <QHeaderView>
#include <QSplitter>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

std::vector<ListModel<BackgroundJob>::Column> jobColumns()
{
    using One = const BackgroundJob &;
    const auto stateCell = [](One job) {
        const Tone ended = job.exitCode.value_or(0) == 0 ? Tone::Muted : Tone::Bad;
        return Cell{job.isTruncated ? JobsDialog::tr("%1, output truncated").arg(shown(job.state()))
                                    : shown(job.state()),
                    {},
                    job.isRunning ? Tone::Good : ended};
    };
    return {{JobsDialog::tr("Job"), [](One job) { return Cell{QString::number(job.number), {}, Tone::Muted}; }},
            {JobsDialog::tr("State"), stateCell},
            {JobsDialog::tr("Command"), [](One job) { return Cell{.text = shown(job.command), .isCode = true}; }}};
}

} // namespace

JobsDialog::JobsDialog(LiveFleet &live, SessionKey key, QWidget *parent)
    : ToolDialog(tr("Background commands"), {900, 620}, parent)
    , m_live(live)
    , m_key(std::move(key))
    , m_command(makeField("jobCommand", tr("Command"), tr("A shell command; it keeps running when you close this")))
    , m_start(makeButton("startJob", tr("Start"), "primary"))
    , m_kill(makeButton("killJob", tr("Kill")))
    , m_model(new ListModel<BackgroundJob>(
          jobColumns(), [](const BackgroundJob &job) { return std::to_string(job.number); }, this))
    , m_table(makeTable("jobs", tr("Background commands")))
    , m_output(nullptr)
    , m_outcome(makeParagraph())
    , m_looking(live.workers())
    , m_starting(live.workers())
    , m_killing(live.workers())
{
    m_outcome->setObjectName("outcome");
    setTone(m_outcome, Tone::Bad);
    m_output.widget()->setObjectName("jobOutput");
    m_output.widget()->setAccessibleName(tr("The selected command's output"));
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 52);
    m_table->setColumnWidth(1, 160);
    m_table->horizontalHeader()->setStretchLastSection(true);
    QSplitter *halves = makeHalves(m_table, m_output.widget(), 35);
    halves->setOrientation(Qt::Vertical);
    m_pane = new StatePane("jobsPane", halves);
    layOut({makeLabel(windowTitle(), "title"), makeRow({Grow{m_command}, m_start}), Grow{m_pane},
            makeRow({m_kill, Grow{m_outcome}, closeButton()}, {}, 12)});
    m_start->setDefault(true);
    m_command->setFocus();

    connect(m_start, &QPushButton::clicked, this, &JobsDialog::start);
    connect(m_kill, &QPushButton::clicked, this, &JobsDialog::kill);
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &JobsDialog::showSelection);
    connect(&live, &LiveFleet::rowsUpdated, this, &JobsDialog::noticeRestart);
    m_nextLook.setSingleShot(true);
    m_nextLook.callOnTimeout(this, &JobsDialog::look);
    m_pane->showLoading(tr("Asking the sandbox…"));
    noticeRestart();
}

/// Numbers start again with the sandbox.
void JobsDialog::noticeRestart()
{
    const SessionRow *row = m_live.row(m_key);
    const std::optional<Timestamp> since = row ? row->info.stateSince : std::nullopt;
    if (std::exchange(m_stateSince, since.value_or(Timestamp())) == since.value_or(Timestamp()))
        return;
    m_shown = 0;
    m_model->replace({});
    showSelection();
    look();
}

const BackgroundJob *JobsDialog::current() const
{
    return m_model->selectedIn(*m_table->selectionModel());
}

void JobsDialog::look()
{
    m_nextLook.stop();
    const auto ask = [session = m_live.open(m_key), number = m_shown,
                      offset = m_offset](const Call &call) -> Result<News> {
        SessionBackground background = SP_TRY(session)->background();
        News news{SP_TRY(background.list(call))};
        if (std::ranges::count(news.jobs, number, &BackgroundJob::number) > 0)
            SP_TRY(background.read(number, offset, collectInto(news.output, 2 * Background::maxOutput), call));
        return news;
    };
    m_looking.start(m_key.host, ask, [this](const Result<News> &news) { showNews(news); });
}

void JobsDialog::showNews(const Result<News> &news)
{
    if (!news) {
        showSelection();
        m_pane->showError(news.error(), {tr("Try again"), [this] { look(); }});
        return;
    }
    // Each poll runs a shell in the sandbox, so they are rare while nothing runs.
    m_nextLook.start(std::ranges::any_of(news->jobs, &BackgroundJob::isRunning) ? 1s : 5s);
    m_offset += news->output.size();
    m_output.feed(news->output);
    m_model->update(news->jobs);
    if (news->jobs.empty())
        m_pane->showMessage(tr("No background commands"),
                            tr("A background command runs until it ends or the sandbox stops."));
    else
        m_pane->showContents();
    const auto started = std::ranges::find(news->jobs, m_justStarted, &BackgroundJob::number);
    if (started != news->jobs.end()) {
        m_justStarted = 0;
        m_table->selectRow(static_cast<int>(started - news->jobs.begin()));
    } else if (!current()) {
        m_table->selectRow(m_model->rowCount() - 1);
    }
    showSelection();
}

void JobsDialog::showSelection()
{
    const Result<void> allowed =
        m_live.open(m_key).and_then([](const auto &session) { return session->allows(Ability::Background); });
    const QString refusal = problemIn(allowed);
    const BackgroundJob *job = current();
    setAvailable(m_start, refusal);
    // A job that has ended may have left something running.
    setAvailable(m_kill, job ? refusal : tr("Select a command first."));
    if (job && std::exchange(m_shown, job->number) != job->number) {
        m_offset = 0;
        m_output.reset();
        look();
    }
}

void JobsDialog::start()
{
    const std::string line = m_command->text().trimmed().toStdString();
    if (line.empty() || m_starting.isRunning())
        return;
    m_starting.start(
        m_key.host,
        [session = m_live.open(m_key), line](const Call &call) -> Result<int> {
            return SP_TRY(session)->background().start({"sh", "-c", line}, call);
        },
        [this](const Result<int> &number) {
            m_justStarted = number.value_or(0);
            if (number)
                m_command->clear();
            showOutcome(number.map([](int) {}));
        });
}

void JobsDialog::kill()
{
    m_killing.start(
        m_key.host,
        [session = m_live.open(m_key), number = m_shown](const Call &call) -> Result<void> {
            return SP_TRY(session)->background().kill(number, call);
        },
        [this](const Result<void> &outcome) { showOutcome(outcome); });
}

void JobsDialog::showOutcome(const Result<void> &outcome)
{
    m_outcome->setText(problemIn(outcome));
    look();
}

} // namespace sandpiper

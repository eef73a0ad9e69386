#include "views/images/runtimes_dialog.h"

#include "core/base/text.h"
#include "views/images/runtime_dialog.h"

#include <QHeaderView>
#include <QTableView>

namespace sandpiper {
namespace {

Cell readinessCell(const RuntimesDialog::Row &row)
{
    if (!row.image)
        return {unknownMark, shown(row.image.error()), Tone::Muted};
    if (*row.image)
        return {"✓ " + RuntimesDialog::tr("Ready"), shown((*row.image)->name), Tone::Good};
    return {RuntimesDialog::tr("Not yet"), {}, Tone::Muted};
}

Cell runtimeNameCell(const RuntimesDialog::Row &row)
{
    const auto &[runtime, isBuiltIn, isSaved] = row.entry;
    const QString source = isBuiltIn ? RuntimesDialog::tr("%1 (edited)") : RuntimesDialog::tr("%1 (yours)");
    return {isSaved ? source.arg(shown(runtime.name)) : shown(runtime.name), shown(runtime.description)};
}

std::vector<ListModel<RuntimesDialog::Row>::Column> runtimeColumns()
{
    using One = const RuntimesDialog::Row &;
    return {{RuntimesDialog::tr("Runtime"), runtimeNameCell},
            {RuntimesDialog::tr("On this host"), readinessCell},
            {RuntimesDialog::tr("Base"), [](One row) { return Cell{shown(row.entry.runtime.base)}; }},
            {RuntimesDialog::tr("Packages"),
             [](One row) { return Cell{shown(joined(row.entry.runtime.packages(), " ")), {}, Tone::Muted}; }}};
}

Result<std::vector<RuntimesDialog::Row>> runtimeRows(const RuntimeStore &store, HostImages images, const Call &call)
{
    std::vector<RuntimesDialog::Row> rows;
    for (const RuntimeStore::Entry &entry : SP_TRY(store.list())) {
        // A host that has failed once is not waited for again.
        const bool hasFailed = !rows.empty() && !rows.back().image;
        rows.push_back({entry, hasFailed ? rows.back().image : images.imageOf(entry.runtime, call)});
    }
    return rows;
}

} // namespace

RuntimesDialog::RuntimesDialog(LiveFleet &live, const std::string &host, QWidget *parent)
    : ToolDialog(tr("Runtimes on %1").arg(live.hostTitle(host)), {940, 640}, parent)
    , m_live(live)
    , m_host(live.fleet().host(host))
    , m_model(new ListModel<Row>(
          runtimeColumns(), [](const Row &row) { return row.entry.runtime.name; }, this))
    , m_table(makeTable("runtimes", tr("Runtimes")))
    , m_pane(new StatePane("runtimesPane", m_table))
    , m_prepare(makeButton("prepare", tr("Pull and build"), "primary"))
    , m_new(makeButton("newRuntime", tr("New…")))
    , m_edit(makeButton("editRuntime", tr("Edit…")))
    , m_delete(makeButton("deleteRuntime", tr("Delete…")))
    , m_image(makeField("imageToPull", tr("Image to pull"), tr("Any image, or a newer base")))
    , m_pull(makeButton("pull", tr("Pull")))
    , m_stop(makeButton("stop", tr("Stop")))
    , m_progress(new ImageProgressView)
    , m_outcome(makeParagraph())
    , m_loading(live.workers())
    , m_deleting(live.workers())
    , m_bringing(live.workers())
{
    m_outcome->setObjectName("outcome");
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->setColumnWidth(0, 220);
    m_table->setColumnWidth(1, 110);
    m_table->setColumnWidth(2, 190);
    m_table->horizontalHeader()->setStretchLastSection(true);
    layOut({makeLabel(windowTitle(), "title"),
            makeRow({m_prepare, m_new, m_edit, m_delete, Stretch(), Grow{m_image}, m_pull}), Grow{m_pane}, m_progress,
            makeRow({Grow{m_outcome}, m_stop, closeButton()})});

    connect(m_prepare, &QPushButton::clicked, this, &RuntimesDialog::prepare);
    connect(m_new, &QPushButton::clicked, this, [this] { edit(std::nullopt); });
    connect(m_edit, &QPushButton::clicked, this, [this] { edit(current()->entry.runtime); });
    connect(m_table, &QTableView::activated, m_edit, &QPushButton::click);
    connect(m_delete, &QPushButton::clicked, this, &RuntimesDialog::askToDelete);
    connect(m_pull, &QPushButton::clicked, this, &RuntimesDialog::pull);
    connect(m_image, &QLineEdit::returnPressed, m_pull, &QPushButton::click);
    connect(m_stop, &QPushButton::clicked, this, [this] {
        m_bringing.cancel();
        showOutcome(tr("Stopped."), Tone::Muted);
    });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &RuntimesDialog::showChoices);
    m_pane->showLoading(tr("Asking the host…"));
    showChoices();
    load();
}

const RuntimesDialog::Row *RuntimesDialog::current() const
{
    return m_model->selectedIn(*m_table->selectionModel());
}

void RuntimesDialog::load(const std::string &nameToSelect)
{
    const auto list = [store = m_live.fleet().runtimes(), host = m_host](const Call &call) -> Result<std::vector<Row>> {
        return runtimeRows(store, SP_TRY(host)->imageMaker(), call);
    };
    m_loading.startLong(m_host ? (*m_host)->name() : "", list,
                        [this, nameToSelect](const Result<std::vector<Row>> &rows) {
                            m_model->update(rows.value_or(std::vector<Row>()));
                            if (!rows)
                                m_pane->showError(rows.error(), {tr("Try again"), [this] { load(); }});
                            else
                                m_pane->showContents();
                            for (int place = 0; place < m_model->rowCount(); ++place) {
                                if (!current() || m_model->rows().at(place).entry.runtime.name == nameToSelect)
                                    m_table->selectRow(place);
                            }
                            if (rows && !rows->back().image && !m_bringing.isRunning())
                                showOutcome(shown(rows->back().image.error()), Tone::Bad);
                            showChoices();
                        });
}

void RuntimesDialog::showChoices()
{
    const auto first = [](const QString &one, const QString &other) { return one.isEmpty() ? other : one; };
    const QString noEditing = problemIn(m_live.fleet().checkWritable());
    const QString noBringing = m_bringing.isRunning() ? tr("Another pull or build is in progress.")
                                                      : problemIn(m_host.and_then(&HostHandle::checkWritable));
    const Row *row = current();
    const QString noRow = row ? QString() : tr("Select a runtime first.");
    const bool isReady = row && row->image && *row->image;
    setAvailable(m_prepare, first(noBringing, isReady ? tr("This runtime is already built.") : noRow));
    setAvailable(m_pull, noBringing);
    setAvailable(m_new, noEditing);
    setAvailable(m_edit, first(noEditing, noRow));
    setAvailable(m_delete, first(noEditing, row && !row->entry.isSaved ? tr("This runtime is built in.") : noRow));
    m_delete->setText(row && row->entry.isSaved && row->entry.isBuiltIn ? tr("Reset…") : tr("Delete…"));
    m_stop->setVisible(m_bringing.isRunning());
}

void RuntimesDialog::edit(const std::optional<Runtime> &runtime)
{
    auto *dialog = new RuntimeDialog(m_live, runtime, this);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { load(dialog->typed().name); });
    dialog->open();
}

void RuntimesDialog::askToDelete()
{
    const RuntimeStore::Entry &entry = current()->entry;
    const auto remove = [this, name = entry.runtime.name] {
        m_deleting.start(
            Workers::inOrder,
            [store = m_live.fleet().runtimes(), name](const Call &call) { return store.remove(name, call); },
            [this](const Result<void> &removed) {
                if (!removed)
                    showOutcome(shown(removed.error()), Tone::Bad);
                load();
            });
    };
    const QString question = entry.isBuiltIn ? tr("Reset %1 to its defaults?") : tr("Delete the runtime %1?");
    askToConfirm(this, question.arg(shown(entry.runtime.name)),
                 tr("Its sandboxes are not affected. Clean up removes its images."),
                 entry.isBuiltIn ? tr("Reset") : tr("Delete"), remove);
}

void RuntimesDialog::prepare()
{
    const Runtime runtime = current()->entry.runtime;
    const auto make = [runtime](HostImages &images, const ImageProgressSink &progress, const Call &call) {
        return images.make(runtime, progress, call).map([](const Image &) {});
    };
    bring(make, tr("%1 is ready.").arg(shown(runtime.name)));
}

void RuntimesDialog::pull()
{
    const std::string image = m_image->text().trimmed().toStdString();
    const auto fetch = [image](HostImages &images, const ImageProgressSink &progress, const Call &call) {
        return images.pull(image, progress, call);
    };
    bring(fetch, tr("Pulled %1.").arg(shown(image)));
}

void RuntimesDialog::bring(const Work &work, const QString &success)
{
    m_outcome->clear();
    m_bringing.startLong(
        m_host ? (*m_host)->name() : "",
        [work, host = m_host, progress = m_progress->begin()](const Call &call) -> Result<void> {
            HostImages images = SP_TRY(host)->imageMaker();
            return work(images, progress, call);
        },
        [this, success](const Result<void> &outcome) {
            showOutcome(outcome ? success : shown(outcome.error()), outcome ? Tone::Good : Tone::Bad);
            load();
        });
    showChoices();
}

void RuntimesDialog::showOutcome(const QString &text, Tone tone)
{
    if (!m_bringing.isRunning())
        m_progress->finish();
    m_outcome->setText(text);
    setTone(m_outcome, tone);
    showChoices();
}

} // namespace sandpiper

#include "views/changes/restore_dialog.h"

#include "core/base/text.h"

#include <QHeaderView>
#include <QTableView>

#include <algorithm>

namespace sandpiper {

RestoreDialog::RestoreDialog(Workers &workers, std::shared_ptr<SessionHandle> session,
                             const std::shared_ptr<const Comparison> &comparison, const std::set<std::string> &chosen,
                             QWidget *parent, const QString &title)
    : FormDialog(!title.isEmpty() ? title
                 : chosen.empty() ? tr("Restore everything")
                                  : tr("Restore the chosen files"),
                 tr("Restore"), parent)
    , m_session(std::move(session))
    , m_request{comparison->before, chosen, comparison->after.snapshot}
    , m_target(comparison->before.snapshot)
    , m_model(
          new ListModel<Line>({{tr("Path"), [](const Line &line) { return Cell{line.file}; }},
                               {tr("What happens"), [](const Line &line) { return Cell{line.what, {}, line.tone}; }}},
                              {}, this))
    , m_table(makeTable("steps", tr("What happens to each path")))
    , m_undoButton(makeButton("undo", tr("Undo")))
    , m_planning(workers)
    , m_restoring(workers)
{
    setObjectName("restoreDialog");
    setFixedWidth(880);
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::NoSelection);
    m_table->setColumnWidth(0, 330);
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->setFixedHeight(250);
    addWideField(
        makeParagraph(tr("The workspace goes back to an earlier state (%1). A checkpoint of the current state is taken "
                         "first, so this can be undone. Files that changed again since you compared are skipped.")
                          .arg(describe(comparison->before))));
    if (const std::string effect = effectOnBranch(comparison->before, comparison->after); !effect.empty())
        addWideField(makeParagraph(shown(effect)));
    if (holdsUsersFiles(m_session->info()))
        addWideField(makeParagraph(tr("▲ This is a folder of yours, so your own edits in it are undone too.")));
    addWideField(m_table);
    addSideButton(m_undoButton);
    m_undoButton->hide();
    preferCancel();

    connect(m_undoButton, &QPushButton::clicked, this, [this] {
        m_isUndoing = true;
        restore({Version{Version::Numbered, m_undo->number}, m_touched, m_target});
    });
    const auto plan = [info = m_session->info(), comparison, chosen](const Call &) -> Result<std::vector<Line>> {
        std::vector<Line> lines;
        for (const RestoreStep &step : SP_TRY(previewRestore(info, *comparison, chosen))) {
            const QString verb = step.verb() == "Set the mode of" ? tr("Set its mode") : shown(step.verb());
            if (!step.conflict.empty())
                lines.push_back({"▲ " + shown(step.conflict), shown(step.file()), Tone::Warning});
            else if (!step.whyKept.empty())
                lines.push_back({tr("Keep. %1").arg(shown(step.whyKept)), shown(step.file()), Tone::Muted});
            else
                lines.push_back({verb, shown(step.file()), step.before ? Tone::Plain : Tone::Bad});
        }
        std::ranges::stable_partition(lines, [](const Line &line) { return line.tone == Tone::Warning; });
        return lines;
    };
    showBusy({});
    m_planning.start({}, plan, [this](Result<std::vector<Line>> lines) {
        if (!lines) {
            showDone(shown(lines.error()), Tone::Bad);
            return;
        }
        m_model->replace(std::move(*lines));
        if (std::ranges::any_of(m_model->rows(), [](const Line &line) { return line.tone != Tone::Muted; }))
            showOutcome({}, Tone::Plain);
        else
            showDone(tr("There is nothing to restore."), Tone::Plain);
    });
}

void RestoreDialog::submit()
{
    restore(m_request);
}

void RestoreDialog::restore(const RestoreRequest &request)
{
    m_undoButton->hide();
    showBusy(tr("Restoring…"));
    m_restoring.startLong(
        m_session->info().host,
        [session = m_session, request](const Call &call) { return restoreWorkspace(session, request, call); },
        [this](const Result<RestoreReport> &report) { showReport(report); });
}

void RestoreDialog::showReport(const Result<RestoreReport> &report)
{
    Q_EMIT filesChanged();
    if (!report) {
        m_undoButton->setVisible(m_undo.has_value());
        showOutcome(shown(report.error()), Tone::Bad);
        return;
    }
    std::vector<Line> lines;
    for (const Omission &conflict : report->conflicts)
        lines.push_back({"▲ " + shown(conflict.reason), shown(conflict.file), Tone::Warning});
    for (const Omission &kept : report->kept)
        lines.push_back({tr("Kept. %1").arg(shown(kept.reason)), shown(kept.file), Tone::Muted});
    m_model->replace(std::move(lines));
    m_table->setVisible(m_model->rowCount() > 0);

    m_undo = m_isUndoing ? std::nullopt : report->undo;
    m_touched = report->touched;

    m_undoButton->setVisible(m_undo.has_value());
    QString words = m_isUndoing ? tr("Undone for %n path(s).", nullptr, report->restored)
                                : tr("Restored %n path(s).", nullptr, report->restored);
    if (m_undo)
        words += ' ' + tr("Checkpoint %1 has their previous versions.").arg(m_undo->number);
    if (!report->conflicts.empty())
        words += ' ' + tr("Skipped: %n conflict(s).", nullptr, report->conflicts.size());
    showDone(words, report->conflicts.empty() ? Tone::Good : Tone::Warning);
}

void RestoreDialog::reject()
{
    if (!m_restoring.isRunning()) {
        FormDialog::reject();
        return;
    }
    m_restoring.cancel();
    showDone(tr("Stopped. If any file was restored, the newest checkpoint has its previous version."), Tone::Warning);
    Q_EMIT filesChanged();
}

} // namespace sandpiper

#include "views/approvals/approvals_page.h"

#include "core/base/text.h"
#include "core/gate/permission_manager.h"
#include "views/approvals/grants_dialog.h"
#include "views/approvals/reply_dialog.h"

#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableView>

#include <algorithm>

namespace sandpiper {
namespace {

std::vector<ListModel<Approval>::Column> approvalColumns()
{
    const auto timeLeft = [](const Approval &one) {
        const auto left = std::chrono::ceil<std::chrono::seconds>(std::max(one.expiresAt - now(), 0ms));
        const QString text = left < 2min ? ApprovalsPage::tr("%1 s").arg(left.count()) : shown(formatDuration(left));
        return Cell{text, shown(formatLocal(one.expiresAt)), left < 20s ? Tone::Warning : Tone::Muted};
    };
    constexpr size_t maxLengthInRow = 500;
    return {
        {ApprovalsPage::tr("Denied in"), timeLeft},
        {ApprovalsPage::tr("Session"), [](const Approval &one) { return Cell{shown(one.host + "/" + one.session)}; }},
        {ApprovalsPage::tr("Operation"), [](const Approval &one) { return Cell{shown(one.operation)}; }},
        {ApprovalsPage::tr("Path, command or place"), [](const Approval &one) {
             return Cell{shown(firstCharacters(one.target, maxLengthInRow)), {}, Tone::Plain, true};
         }}};
}

/// Empty lines are left out, since enough of them would push the rest out of sight.
QStringList linesOfTarget(const std::string &target)
{
    QStringList lines;
    for (const std::string &line : split(target, '\n')) {
        if (!trimmed(line).empty())
            lines << shown(replacedAll(line, "\t", "    "));
    }
    return lines;
}

} // namespace

ApprovalsPage::ApprovalsPage(LiveFleet &live)
    : m_live(live)
    , m_model(new ListModel<Approval>(
          approvalColumns(), [](const Approval &one) { return one.host + '/' + one.id; }, this))
    , m_table(makeTable("approvals", tr("Calls waiting for approval")))
    , m_report(new Banner("approvalReport"))
    , m_question(makeParagraph({}, "heading"))
    , m_target(makeTextPane("approvalTarget", tr("The full path or command")))
    , m_reason(makeParagraph({}, "muted"))
    , m_answers{{Answer::Deny, makeButton("deny", tr("&Deny"))},
                {Answer::Always, makeButton("allowAlways", tr("Al&ways in this session"))},
                {Answer::Edits, makeButton("allowEdits", tr("All &edits in this workspace"))},
                {Answer::Prefix, makeButton("allowPrefix", tr("&Commands that start with…"))},
                {Answer::Project, makeButton("allowProject", tr("Always for this &project"))},
                {Answer::Once, makeButton("allowOnce", tr("Allow &once"), "primary")}}
    , m_denyWithReason(makeButton("denyWithReason", tr("Deny with a &reason…")))
    , m_answering(live.workers())
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QTableView::SingleSelection);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->setColumnWidth(0, 110);
    m_table->setColumnWidth(1, 230);
    m_table->setColumnWidth(2, 100);
    m_target->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    m_target->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_question->setObjectName("approvalQuestion");
    auto *target = new QWidget;
    target->setLayout(makeRow({m_target}, {8, 0, 0, 0}));
    auto *contents = new QWidget;
    contents->setLayout(
        makeColumn({Grow{m_table}, makeRule(), makeToolbar({Grow{m_question}}), Grow{target}, makeRule(),
                    makeRow({Grow{m_reason}}, {pageMargin, 10, pageMargin, 0}),
                    makeToolbar({m_answers[Answer::Deny], m_denyWithReason, Stretch(), m_answers[Answer::Edits],
                                 m_answers[Answer::Prefix], m_answers[Answer::Project], m_answers[Answer::Always],
                                 m_answers[Answer::Once]})}));
    // A small window has room for only one of these, and no call needs more.
    for (const Answer wide : {Answer::Edits, Answer::Prefix, Answer::Project})
        m_answers[wide]->hide();
    m_answers[Answer::Always]->setToolTip(tr("Allow exactly this from now on, in this session only"));
    m_answers[Answer::Edits]->setToolTip(tr("Let this session write and edit files in its workspace from now on"));
    m_answers[Answer::Prefix]->setToolTip(tr("Allow similar commands from now on, in this session only"));
    contents->setFocusProxy(m_table);
    m_pane = new StatePane("approvalPane", contents);
    QPushButton *grants = makeButton("showGrants", tr("Allowed without asking…"));
    QBoxLayout *tools = makeToolbar({makeLabel(tr("Approvals"), "title"), Stretch(), grants});
    tools->addStrut(30);
    setLayout(makeColumn({tools, makeRule(), m_report, Grow{m_pane}}));
    setFocusProxy(m_pane);

    for (const auto &[given, button] : m_answers) {
        connect(button, &QPushButton::clicked, this, [this, meant = given] {
            if (meant == Answer::Prefix)
                askForWords(meant);
            else if (chosen())
                answer(*chosen(), meant);
        });
    }
    connect(m_denyWithReason, &QPushButton::clicked, this, [this] { askForWords(Answer::Deny); });
    connect(grants, &QPushButton::clicked, this, [this] { (new GrantsDialog(m_live, this))->open(); });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ApprovalsPage::showChosen);
    connect(&live, &LiveFleet::approvalsUpdated, this, &ApprovalsPage::refresh);
    connect(&live, &LiveFleet::hostsUpdated, this, &ApprovalsPage::refresh);
    m_settling.setSingleShot(true);
    m_settling.callOnTimeout(this, &ApprovalsPage::showChosen);
    m_clock.callOnTimeout(m_table->viewport(), qOverload<>(&QWidget::update));
    m_clock.start(1s);
    refresh();
}

const Approval *ApprovalsPage::chosen() const
{
    return m_model->selectedIn(*m_table->selectionModel());
}

void ApprovalsPage::refresh()
{
    std::vector<Approval> waiting = m_live.approvals();
    std::erase_if(m_answered,
                  [&waiting](const std::string &id) { return std::ranges::count(waiting, id, &Approval::id) == 0; });
    std::erase_if(waiting, [this](const Approval &one) { return m_answered.contains(one.id); });
    if (std::ranges::count(waiting, m_shownId, &Approval::id) == 0)
        m_settling.start(600ms);
    m_model->update(waiting);
    if (!chosen())
        m_table->selectRow(0);
    showChosen();
    if (!waiting.empty())
        return m_pane->showContents();

    QStringList unseen;
    for (const HostStatus &status : m_live.hosts()) {
        const auto host = m_live.fleet().host(status.entry.config.name);
        if (host && (*host)->hasPolicy() && status.health != HostHealth::Live)
            unseen << shown(status.entry.title);
    }
    m_pane->showMessage(tr("Nothing is waiting"),
                        tr("When a rule or a sandbox's network says “ask”, the call or connection waits here for your "
                           "answer. If you do not answer in time, it is denied.")
                            + (unseen.isEmpty()
                                   ? QString()
                                   : "\n\n" + tr("Calls on offline hosts are not shown: %1.").arg(unseen.join(", "))),
                        {tr("Edit the rules"), [this] { Q_EMIT rulesRequested(); }});
}

void ApprovalsPage::showChosen()
{
    const Approval *one = chosen();
    const Result<void> writable =
        one ? PermissionManager(m_live.fleet()).checkWritable({one->host, one->waitsAtHost}) : Result<void>();
    const bool canAnswer = one && writable && !m_settling.isActive() && !m_answering.isRunning();
    for (const auto &[given, button] : m_answers)
        setUsable(button, canAnswer);
    setUsable(m_denyWithReason, canAnswer);
    setOffered(m_answers[Answer::Edits], one && !one->workspace.empty());
    setOffered(m_answers[Answer::Prefix], one && one->operation == nameOf(ToolOperation::Execute));
    setOffered(m_answers[Answer::Project], one && !one->project.empty());
    if (std::exchange(m_shownId, one ? one->id : "") == m_shownId)
        return;
    const QStringList lines = one ? linesOfTarget(one->target) : QStringList();
    const QStringList preview = one ? linesOfTarget(one->preview) : QStringList();
    m_target->setPlainText(lines.join('\n') + (preview.isEmpty() ? QString() : "\n\n" + preview.join('\n')));
    if (!one) {
        m_question->clear();
        m_reason->clear();
        return;
    }
    m_answers[Answer::Project]->setToolTip(
        plainToolTip(tr("Allow this place for every sandbox that works in %1 and would ask").arg(shown(one->project))));
    const QString session = shown(one->host + "/" + one->session);
    QString question = one->operation == Approval::connect
                           ? tr("May %1 connect to this place?").arg(session)
                           : tr("May the agent in %1 %2 this?").arg(session, shown(one->operation));
    constexpr size_t plainlySeen = 200;
    if (lines.size() > 1 || one->target.size() > plainlySeen)
        question += ' '
                    + tr("It is %1 long, in %2.")
                          .arg(tr("%n byte(s)", nullptr, one->target.size()), tr("%n line(s)", nullptr, lines.size()));
    m_question->setText(question);
    m_reason->setText(writable ? tr("Approval is required by %1.").arg(shown(one->reason)) : shown(writable.error()));
}

/// The answer is for the call that was chosen now, whatever comes and goes while the words are typed.
void ApprovalsPage::askForWords(Answer answer)
{
    if (!chosen())
        return;
    auto *dialog = new ReplyDialog(*chosen(), answer, this);
    connect(dialog, &ReplyDialog::replied, this,
            [this, approval = *chosen()](const ApprovalReply &reply) { this->answer(approval, reply); });
    dialog->open();
}

void ApprovalsPage::answer(const Approval &approval, const ApprovalReply &reply)
{
    m_report->showMessage({});
    m_answering.start(
        approval.waitsAtHost ? approval.host : "",
        [permissions = PermissionManager(m_live.fleet()), approval, reply](const Call &call) {
            return permissions.answer(approval, reply, call);
        },
        [this, id = approval.id](const Result<void> &taken) {
            if (taken)
                m_answered.insert(id);
            else
                m_report->showDismissible(shown(taken.error()), Tone::Bad);
            m_live.refresh();
            refresh();
        });
    showChosen();
}

} // namespace sandpiper

#include "views/permissions/rules_editor.h"

#include "core/permissions/ruleset_file.h"
#include "core/permissions/rulings.h"
#include "views/permissions/permission_words.h"
#include "views/permissions/rule_dialog.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

#include <algorithm>
#include <numeric>

namespace sandpiper {
namespace {

constexpr const char *trialWorkDir = "/workspace";

} // namespace

RulesEditor::RulesEditor(Workers &workers)
    : m_operationList(makeTable("operations", tr("Operations")))
    , m_ruleTable(makeTable("rules", tr("Rules; the first match decides")))
    , m_otherwise(makePermissionChoice("otherwise", tr("The default if no rule matches")))
    , m_add(makeButton("addRule", tr("Add…")))
    , m_edit(makeButton("editRule", tr("Edit…")))
    , m_remove(makeButton("removeRule", tr("Remove")))
    , m_up(makeButton("ruleUp", tr("Up")))
    , m_down(makeButton("ruleDown", tr("Down")))
    , m_trial(makeField("trial", tr("A path or command to try the rules on")))
    , m_verdict(makeParagraph())
    , m_checking(workers)
{
    makeTables();
    m_verdict->setObjectName("verdict");
    m_up->setToolTip("Alt+↑");
    m_down->setToolTip("Alt+↓");
    auto *divider = makeRule();
    divider->setMinimumHeight(0);
    divider->setMaximumHeight(QWIDGETSIZE_MAX);
    divider->setFixedWidth(1);
    QBoxLayout *right = makeColumn({makeToolbar({m_add, m_edit, m_remove, m_up, m_down, Stretch(),
                                                 makeLabel(tr("Otherwise"), "muted"), m_otherwise}),
                                    Grow{m_ruleTable}, makeRule(),
                                    makeColumn({m_trial, m_verdict}, {pageMargin, 12, pageMargin, 12}, 8)});
    QBoxLayout *both = makeRow({m_operationList, divider, right}, {}, 0);
    both->setStretch(2, 1);
    setLayout(both);
    setFocusProxy(m_operationList);

    connect(m_operationList->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] {
        m_rules->replace({});
        showRules();
    });
    connect(m_ruleTable->selectionModel(), &QItemSelectionModel::selectionChanged, this, &RulesEditor::showButtons);
    connect(m_ruleTable, &QTableView::activated, m_edit, &QPushButton::click);
    connect(m_add, &QPushButton::clicked, this, [this] { askForRule(true); });
    connect(m_edit, &QPushButton::clicked, this, [this] { askForRule(false); });
    connect(m_up, &QPushButton::clicked, this, [this] { move(-1); });
    connect(m_down, &QPushButton::clicked, this, [this] { move(1); });
    connect(m_remove, &QPushButton::clicked, this, [this] {
        const int place = chosenRule();
        change([place](OperationRules &own) { own.rules.erase(own.rules.begin() + place); },
               std::min(place, m_rules->rowCount() - 2));
    });
    connect(m_otherwise, &QComboBox::activated, this, [this](int chosen) {
        change([chosen](OperationRules &own) { own.otherwise = static_cast<Permission>(chosen); }, std::nullopt);
    });
    connect(m_trial, &QLineEdit::textChanged, this, &RulesEditor::test);
    addShortcut(m_ruleTable, Qt::Key_Delete, [this] { m_remove->click(); });
    addShortcut(this, Qt::ALT | Qt::Key_Up, [this] { m_up->click(); });
    addShortcut(this, Qt::ALT | Qt::Key_Down, [this] { m_down->click(); });
    m_operationList->selectRow(0);
}

void RulesEditor::makeTables()
{
    const auto summary = [this](ToolOperation one) {
        const OperationRules own = m_judge.ruleset().rulesFor(one);
        const bool isFlawed = !m_flaws[one].empty();
        const QString count = own.rules.empty() ? QString() : QString(" · %1").arg(own.rules.size());
        return Cell{(isFlawed ? "▲ " : "") + titleOf(own.otherwise) + count,
                    isFlawed ? tr("Some of its rules never apply")
                             : tr("The default if no rule matches, and the number of rules"),
                    isFlawed ? Tone::Warning : Tone::Muted};
    };
    m_operations = new ListModel<ToolOperation>(
        {{{}, [](ToolOperation one) { return Cell{shown(nameOf(one))}; }}, {{}, summary, Qt::AlignRight}},
        [](ToolOperation one) { return std::string(nameOf(one)); }, this);
    m_operations->replace({allOperations.begin(), allOperations.end()});
    m_operationList->setModel(m_operations);
    m_operationList->horizontalHeader()->hide();
    m_operationList->setFixedWidth(204);
    m_operationList->setColumnWidth(0, 80);
    m_operationList->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);

    // A row may outlive its rule by a moment.
    const auto ruleAt = [this](size_t place) {
        const OperationRules own = m_judge.ruleset().rulesFor(operation());
        return place < own.rules.size() ? own.rules[place] : PermissionRule();
    };
    m_rules = new ListModel<size_t>(
        {{"#", [](size_t place) { return Cell{QString::number(place + 1), {}, Tone::Muted}; }},
         {tr("Action"), [ruleAt](size_t place) { return cellOf(ruleAt(place).action); }},
         {tr("Pattern"), [ruleAt](size_t place) { return Cell{shown(ruleAt(place).pattern), {}, Tone::Plain, true}; }},
         {tr("Note"),
          [this, ruleAt](size_t place) {
              const Cell note = noteFor(place);
              return note.text.isEmpty() ? Cell{shown(ruleAt(place).description), {}, Tone::Muted} : note;
          }}},
        [](size_t place) { return std::to_string(place); }, this);
    m_ruleTable->setModel(m_rules);
    m_ruleTable->setColumnWidth(0, 56);
    m_ruleTable->setColumnWidth(1, 76);
    m_ruleTable->horizontalHeader()->setSectionResizeMode(2, QHeaderView::Stretch);
    m_ruleTable->horizontalHeader()->setSectionResizeMode(3, QHeaderView::Stretch);
    for (QTableView *table : {m_operationList, m_ruleTable})
        table->setSelectionMode(QTableView::SingleSelection);
}

ToolOperation RulesEditor::operation() const
{
    return allOperations.at(std::max(m_operationList->currentIndex().row(), 0));
}

int RulesEditor::chosenRule() const
{
    const size_t *place = m_rules->selectedIn(*m_ruleTable->selectionModel());
    return place ? static_cast<int>(*place) : -1;
}

Cell RulesEditor::noteFor(size_t place) const
{
    if (m_deciding == place)
        return {"◀ " + tr("This rule decides your test"), {}, Tone::Asleep};
    if (m_flaws.contains(operation()) && m_flaws.at(operation()).contains(place))
        return {"▲ " + tr("It %1").arg(shown(m_flaws.at(operation()).at(place))), {}, Tone::Warning};
    return {};
}

void RulesEditor::showRuleset(const Ruleset &ruleset, bool isEditable)
{
    m_isEditable = isEditable;
    if (ruleset != m_judge.ruleset()) {
        m_judge = RuleJudge(ruleset);
        m_flaws.clear();
        // Comparing every rule with every other can take a while.
        const auto check = [judge = m_judge](const Call &) {
            Flaws flaws;
            for (const ToolOperation one : allOperations)
                flaws[one] = judge.flaws(one);
            return flaws;
        };
        m_checking.start({}, check, [this](Flaws flaws) {
            m_flaws = std::move(flaws);
            showRules();
        });
    }
    showRules();
}

void RulesEditor::showRules()
{
    const OperationRules own = m_judge.ruleset().rulesFor(operation());
    std::vector<size_t> places(own.rules.size());
    std::iota(places.begin(), places.end(), 0);
    m_rules->update(places);
    m_operationList->viewport()->update();
    m_otherwise->setCurrentIndex(static_cast<int>(own.otherwise));
    m_trial->setPlaceholderText(operation() == ToolOperation::Execute
                                    ? tr("Try a command")
                                    : tr("Try a path, absolute or relative to %1").arg(trialWorkDir));
    showButtons();
    test();
}

void RulesEditor::showButtons()
{
    const int place = m_isEditable ? chosenRule() : -1;
    setUsable(m_otherwise, m_isEditable);
    setUsable(m_add, m_isEditable && m_rules->rows().size() < maxRules);
    setUsable(m_edit, place >= 0);
    setUsable(m_remove, place >= 0);
    setUsable(m_up, place > 0);
    setUsable(m_down, place >= 0 && place + 1 < m_rules->rowCount());
}

void RulesEditor::test()
{
    const std::string target = m_trial->text().trimmed().toStdString();
    const Decision decision = decideCall(m_judge, operation(), target, trialWorkDir);
    const std::optional<size_t> before = std::exchange(m_deciding, target.empty() ? std::nullopt : decision.rule);
    if (m_deciding && m_deciding != before && m_trial->hasFocus())
        m_ruleTable->scrollTo(m_rules->index(static_cast<int>(*m_deciding), 0));
    m_ruleTable->viewport()->update();
    if (target.empty()) {
        showAdvice();
        return;
    }
    setTone(m_verdict, toneOf(decision.action));
    m_verdict->setText(tr("%1, by %2").arg(titleOf(decision.action), shown(decision.reason)));
}

void RulesEditor::showAdvice()
{
    const auto deniesByDefault = [this](ToolOperation one) {
        return (operation() == one || operation() == ToolOperation::Execute)
               && m_judge.ruleset().rulesFor(one).otherwise == Permission::Deny;
    };
    const bool refusesCommands = deniesByDefault(ToolOperation::Read) || deniesByDefault(ToolOperation::Write);
    setTone(m_verdict, refusesCommands ? Tone::Warning : Tone::Muted);
    m_verdict->setText(refusesCommands ? "▲ "
                                             + tr("While read or write is denied by default, commands are denied too, "
                                                  "because any word could be a path.")
                                       : tr("The first rule that matches decides. Command patterns can be bypassed; "
                                            "the real boundary is the sandbox."));
}

void RulesEditor::change(const std::function<void(OperationRules &)> &edit, std::optional<int> landOn)
{
    Ruleset next = m_judge.ruleset();
    OperationRules own = next.rulesFor(operation());
    edit(own);
    if (own == next.rulesFor(operation()))
        return;
    next.operations[operation()] = own;
    Q_EMIT proposed(next);
    if (landOn)
        m_ruleTable->selectRow(*landOn);
}

void RulesEditor::move(int steps)
{
    const int place = chosenRule();
    change([&](OperationRules &own) { std::swap(own.rules[place], own.rules[place + steps]); }, place + steps);
}

void RulesEditor::askForRule(bool isNew)
{
    const std::vector<PermissionRule> rules = m_judge.ruleset().rulesFor(operation()).rules;
    const int place = chosenRule();
    auto *dialog = new RuleDialog(operation(), isNew ? std::nullopt : std::optional(rules.at(place)), this);
    connect(dialog, &RuleDialog::entered, this, [this, isNew, rules, place](const PermissionRule &rule) {
        // Another process may have changed the rules while the dialog was open.
        const std::vector<PermissionRule> present = m_judge.ruleset().rulesFor(operation()).rules;
        const auto chosen = place < 0          ? present.end()
                            : present == rules ? present.begin() + place
                                               : std::ranges::find(present, rules[place]);
        const bool replaces = !isNew && chosen != present.end();
        const auto at = static_cast<int>(chosen - present.begin()) + (isNew && chosen != present.end() ? 1 : 0);
        const auto put = [&](OperationRules &own) {
            if (replaces)
                own.rules[at] = rule;
            else
                own.rules.insert(own.rules.begin() + at, rule);
        };
        change(put, at);
    });
    dialog->open();
}

} // namespace sandpiper

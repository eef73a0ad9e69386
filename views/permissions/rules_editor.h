#pragma once

#include "core/permissions/rule_judge.h"
#include "views/common/async/job.h"
#include "views/common/widgets/list_model.h"
#include "views/common/widgets/widgets.h"

namespace sandpiper {

/// Shows the operations, the selected operation's rules in order, and a line to try them on. It changes nothing itself:
/// it proposes the next ruleset, and shows the one that it is given.
class RulesEditor : public QWidget
{
    Q_OBJECT

public:
    explicit RulesEditor(Workers &workers);

    void showRuleset(const Ruleset &ruleset, bool isEditable);

Q_SIGNALS:
    void proposed(const sandpiper::Ruleset &ruleset);

private:
    using Flaws = std::map<ToolOperation, std::map<size_t, std::string>>;

    void makeTables();
    void showRules();
    void showButtons();
    void test();
    void showAdvice();
    void change(const std::function<void(OperationRules &)> &edit, std::optional<int> landOn);
    void askForRule(bool isNew);
    void move(int steps);

    [[nodiscard]] ToolOperation operation() const;
    [[nodiscard]] Cell noteFor(size_t place) const;

    /// Returns the selected rule's index, or -1 if none is selected.
    [[nodiscard]] int chosenRule() const;

    RuleJudge m_judge{{}};
    Flaws m_flaws;
    std::optional<size_t> m_deciding;
    bool m_isEditable = false;

    ListModel<ToolOperation> *m_operations;
    ListModel<size_t> *m_rules;
    QTableView *m_operationList;
    QTableView *m_ruleTable;
    QComboBox *m_otherwise;
    QPushButton *m_add;
    QPushButton *m_edit;
    QPushButton *m_remove;
    QPushButton *m_up;
    QPushButton *m_down;
    QLineEdit *m_trial;
    QLabel *m_verdict;
    Job m_checking;
};

} // namespace sandpiper

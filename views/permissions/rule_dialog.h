#pragma once

#include "core/permissions/ruleset.h"
#include "views/common/widgets/form_dialog.h"

namespace sandpiper {

/// Asks for one rule.
class RuleDialog : public FormDialog
{
    Q_OBJECT

public:
    RuleDialog(ToolOperation operation, const std::optional<PermissionRule> &edited, QWidget *parent);

Q_SIGNALS:
    void entered(const sandpiper::PermissionRule &rule);

private:
    void submit() override;
    [[nodiscard]] std::string pattern() const;

    std::string m_formerPattern;
    QComboBox *m_action;
    QLineEdit *m_pattern;
    QLineEdit *m_description;
};

} // namespace sandpiper

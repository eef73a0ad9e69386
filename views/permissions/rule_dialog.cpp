#include "views/permissions/rule_dialog.h"

#include "core/base/text.h"
#include "core/permissions/rule_pattern.h"
#include "core/permissions/ruleset_file.h"
#include "views/permissions/permission_words.h"

#include <QComboBox>

namespace sandpiper {

RuleDialog::RuleDialog(ToolOperation operation, const std::optional<PermissionRule> &edited, QWidget *parent)
    : FormDialog((edited ? tr("Edit a rule for %1") : tr("Add a rule for %1")).arg(shown(nameOf(operation))),
                 edited ? tr("Change") : tr("Add"), parent)
    , m_formerPattern(edited ? edited->pattern : "")
    , m_action(makePermissionChoice("ruleAction", tr("What it decides")))
    , m_pattern(makeField("rulePattern", tr("Pattern"), operation == ToolOperation::Execute ? "git push**" : "**/.env"))
    , m_description(makeField("ruleDescription", tr("Why"), tr("Shown to the agent when a call is denied")))
{
    setObjectName("ruleDialog");
    addField(tr("&Pattern"), m_pattern);
    addField({}, makeParagraph(tr("It must match the whole path or command. * stops at a slash and ** does not; ? and "
                                  "[a-z] each match one character."),
                               "muted"));
    addField(tr("&Action"), m_action);
    addField(tr("&Why"), m_description);
    const PermissionRule rule = edited.value_or(PermissionRule());
    m_pattern->setText(shown(rule.pattern));
    m_action->setCurrentIndex(static_cast<int>(rule.action));
    m_description->setText(shown(rule.description));
    m_pattern->setFocus();
}

/// A pattern that was not edited keeps what a line cannot hold, such as line breaks and blanks at its ends.
std::string RuleDialog::pattern() const
{
    return m_pattern->text() == shown(m_formerPattern) ? m_formerPattern : m_pattern->text().trimmed().toStdString();
}

void RuleDialog::submit()
{
    const PermissionRule rule{pattern(), static_cast<Permission>(m_action->currentIndex()),
                              m_description->text().trimmed().toStdString()};
    if (rule.pattern.empty())
        return showOutcome(tr("A pattern is needed."), Tone::Bad);
    if (rule.pattern.size() > maxPatternLength)
        return showOutcome(tr("A pattern can be at most %1 bytes.").arg(maxPatternLength), Tone::Bad);
    if (const Result<RulePattern> compiled = RulePattern::compile(rule.pattern); !compiled)
        return showOutcome(tr("This would match nothing. %1").arg(shown(compiled.error())), Tone::Bad);
    Q_EMIT entered(rule);
    accept();
}

} // namespace sandpiper

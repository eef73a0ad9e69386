#include "views/policy/policy_form.h"

#include "views/common/words.h"

#include <QComboBox>
#include <QEvent>

namespace sandpiper {
namespace {

constexpr int policyLabelWidth = 124;
constexpr int policyFieldWidth = 124;
constexpr int cardMargin = 14;

QBoxLayout *makePolicyRow(QLabel *label, QWidget *value, ElidedLabel *note, int indent)
{
    label->setFixedWidth(policyLabelWidth);
    label->setMinimumHeight(30);
    value->setFixedWidth(policyFieldWidth);
    return makeRow({label, value, Grow{note}}, {indent, 2, indent, 2}, 14);
}

QBoxLayout *makeLockedRow(const Fact &setting, const QString &reason, int indent)
{
    auto *value = new ElidedLabel("muted");
    auto *note = new ElidedLabel("muted");
    value->setLine(shown(setting.value));
    note->setLine(reason);
    return makePolicyRow(makeLabel(shown(setting.name), "muted"), value, note, indent);
}

void addPolicyHeading(QBoxLayout &sheet, const QString &title)
{
    sheet.addLayout(makeRow({makeLabel(title, "heading")}, {pageMargin, 18, pageMargin, 6}));
    sheet.addWidget(makeRule());
}

std::vector<std::string> outlineOf(const ServicePolicy &policy)
{
    std::vector<std::string> outline = {defaultRuntimeIn(policy.values)};
    for (const PolicyKey &key : keysOf(policy))
        outline.push_back(key.text());
    for (const Fact &setting : policy.fixed)
        outline.push_back(setting.value);
    for (const ServiceRuntime &runtime : policy.runtimes)
        outline.insert(outline.end(), {runtime.image, runtime.description, runtime.network, runtime.ociRuntime});
    return outline;
}

} // namespace

PolicyForm::PolicyForm(Part part)
    : m_part(part)
{
    setAccessibleName(part == Part::Service ? tr("Limits and timeouts") : tr("Runtimes"));
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::NoFocus);
}

void PolicyForm::showDraft(const PolicyDraft &draft, const QString &whyLocked)
{
    const ServicePolicy &policy = draft.base().value();
    if (const std::vector<std::string> outline = outlineOf(policy); std::exchange(m_builtFrom, outline) != outline)
        build(policy);
    const PolicyValues after = overlaid(policy.values, draft.wanted());
    for (const Row &row : m_rows) {
        setAvailable(row.field ? static_cast<QWidget *>(row.field) : row.choice, whyLocked);
        showRow(row, draft, after);
    }
}

void PolicyForm::build(const ServicePolicy &policy)
{
    m_rows.clear();
    QBoxLayout *sheet = m_part == Part::Service ? makeColumn({}, {0, 0, 0, pageMargin})
                                                : makeColumn({}, {pageMargin, 16, pageMargin, pageMargin}, 12);
    if (m_part == Part::Service) {
        addServiceRows(*sheet, policy);
    } else {
        for (const ServiceRuntime &runtime : policy.runtimes)
            sheet->addWidget(makeRuntimeCard(runtime, policy));
    }
    sheet->addStretch();
    auto *contents = new QWidget;
    contents->setLayout(sheet);
    setWidget(contents);
}

void PolicyForm::addServiceRows(QBoxLayout &sheet, const ServicePolicy &policy)
{
    std::string_view group;
    for (const PolicyKey &key : keysOf(policy)) {
        if (!key.runtime.empty())
            continue;
        if (std::exchange(group, key.field->group) != key.field->group)
            addPolicyHeading(sheet, shown(group));
        sheet.addLayout(makeEditableRow(key, policy, pageMargin));
        sheet.addWidget(makeRule());
    }

    addPolicyHeading(sheet, tr("Set when the service starts"));
    for (const Fact &setting : policy.fixed) {
        sheet.addLayout(makeLockedRow(setting, tr("Locked: the service allows only limits to be changed"), pageMargin));
        sheet.addWidget(makeRule());
    }
}

QWidget *PolicyForm::makeRuntimeCard(const ServiceRuntime &runtime, const ServicePolicy &policy)
{
    QStringList traits = {runtime.alias == defaultRuntimeIn(policy.values) ? tr("the default") : QString(),
                          runtime.builds ? tr("built on first use") : QString(),
                          runtime.description == runtime.image ? QString() : shown(runtime.description)};
    traits.removeAll({});
    auto *title = new ElidedLabel("heading");
    auto *about = new ElidedLabel("muted");
    auto *image = new ElidedLabel("muted");
    title->setLine(shown(runtime.alias));
    about->setLine(traits.join(" · "));
    image->setLine(shown(runtime.image));

    QBoxLayout *rows = makeColumn({makeRow({title, Grow{about}}, {cardMargin, 0, cardMargin, 2}),
                                   makeRow({image}, {cardMargin, 0, cardMargin, 6})},
                                  {0, 12, 0, 8});
    for (const PolicyKey &key : keysOf(policy)) {
        if (key.runtime == runtime.alias)
            rows->addLayout(makeEditableRow(key, policy, cardMargin));
    }
    for (const Fact &setting : {Fact{"Network", runtime.network}, Fact{"OCI runtime", runtime.ociRuntime}}) {
        if (!setting.value.empty())
            rows->addLayout(makeLockedRow(setting, tr("Locked: set when the service starts"), cardMargin));
    }

    auto *card = new QFrame;
    card->setProperty("role", "card");
    card->setLayout(rows);
    return card;
}

QBoxLayout *PolicyForm::makeEditableRow(const PolicyKey &key, const ServicePolicy &policy, int indent)
{
    Row &row = m_rows.emplace_back(Row{.key = key, .note = new ElidedLabel("muted")});
    row.note->setObjectName(shown(key.text() + ".note"));
    if (key.field->kind == PolicyKind::RuntimeAlias) {
        row.choice = makeChoice(shown(key.text()), shown(key.label()));
        for (const ServiceRuntime &runtime : policy.runtimes)
            row.choice->addItem(shown(runtime.alias), QString::fromStdString(runtime.alias));
        connect(row.choice, &QComboBox::activated, this,
                [this, key, choice = row.choice] { Q_EMIT typed(key, choice->currentData().toString()); });
        return makePolicyRow(makeLabel(shown(key.field->label)), row.choice, row.note, indent);
    }
    row.field = makeField(shown(key.text()), shown(key.label()));
    connect(row.field, &QLineEdit::textEdited, this, [this, key](const QString &text) { Q_EMIT typed(key, text); });
    return makePolicyRow(makeLabel(shown(key.field->label)), row.field, row.note, indent);
}

void PolicyForm::showRow(const Row &row, const PolicyDraft &draft, const PolicyValues &after)
{
    const PolicyKey &key = row.key;
    const PolicyKey serviceWide{key.field};
    const QString text = QString::fromStdString(draft.text(key));
    const Result<PolicyValue> value = draft.value(key);
    const bool differs = draft.differs(key);
    if (row.choice) {
        row.choice->setCurrentIndex(row.choice->findData(text));
    } else {
        if (row.field->text() != text)
            row.field->setText(text);
        row.field->setPlaceholderText(key.runtime.empty() ? QString()
                                                          : shown(serviceWide.write(serviceWide.effectiveIn(after))));
        setTone(row.field, !value ? Tone::Bad : (differs ? Tone::Warning : Tone::Plain));
    }

    if (!value)
        row.note->setLine(shown(value.error()));
    else if (differs)
        row.note->setLine(tr("was %1").arg(shown(serviceWide.write(key.effectiveIn(draft.base().value().values)))));
    else if (!key.runtime.empty())
        row.note->setLine(text.isEmpty() ? tr("same as the service") : tr("its own; clear it to use the service's"));
    else
        row.note->setLine(shown(key.field->hint));
    setTone(row.note, value ? Tone::Muted : Tone::Bad);
}

} // namespace sandpiper

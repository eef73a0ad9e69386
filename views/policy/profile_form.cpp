#include "views/policy/profile_form.h"

#include "views/common/widgets/widgets.h"
#include "views/common/words.h"

#include <QCheckBox>
#include <QComboBox>
#include <QMetaProperty>
#include <QPlainTextEdit>

namespace sandpiper {

ProfileForm::ProfileForm()
{
    QBoxLayout *rows = makeColumn({}, {pageMargin, 16, pageMargin, pageMargin}, 8);
    std::string_view section;
    for (const ProfileField &field : profileFields()) {
        if (std::exchange(section, field.section) != field.section) {
            rows->addSpacing(10);
            rows->addWidget(makeLabel(shown(section), "heading"));
        }
        QWidget *control = m_controls[field.key] = makeControl(field);
        QLabel *label = makeLabel(field.kind == ProfileField::Flag ? QString() : shown(field.label));
        label->setFixedWidth(120);
        label->setBuddy(control);
        rows->addLayout(makeRow({label, Grow{control}}));
    }
    rows->addStretch(1);
    auto *sheet = new QWidget;
    sheet->setLayout(rows);
    sheet->setMaximumWidth(860);
    setWidget(sheet);
    setWidgetResizable(true);
    setAccessibleName(tr("The profile's settings"));
}

QWidget *ProfileForm::makeControl(const ProfileField &field)
{
    if (field.kind == ProfileField::Flag) {
        QCheckBox *box = makeCheckBox(shown(field.key), shown(field.label));
        connect(box, &QCheckBox::toggled, this, &ProfileForm::edited);
        return box;
    }
    if (field.kind == ProfileField::Choice) {
        QComboBox *choice = makeChoice(shown(field.key), shown(field.label));
        choice->addItems(shown(field.hint).split(' '));
        connect(choice, &QComboBox::currentTextChanged, this, &ProfileForm::edited);
        return choice;
    }
    if (field.kind == ProfileField::Text) {
        QLineEdit *line = makeField(shown(field.key), shown(field.label), shown(field.hint));
        line->setToolTip(plainToolTip(shown(field.hint)));
        connect(line, &QLineEdit::textChanged, this, &ProfileForm::edited);
        return line;
    }
    auto *lines = new QPlainTextEdit;
    lines->setObjectName(shown(field.key));
    lines->setAccessibleName(shown(field.label));
    lines->setProperty("role", "field");
    lines->setPlaceholderText(tr("One per line, like %1").arg(shown(field.hint)));
    lines->setTabChangesFocus(true);
    lines->setFixedHeight(66);
    connect(lines, &QPlainTextEdit::textChanged, this, &ProfileForm::edited);
    return lines;
}

ProfileForm::Texts ProfileForm::textsOf(const Profile &profile)
{
    Texts texts;
    for (const ProfileField &field : profileFields())
        texts[field.key] = QString::fromStdString(field.get(profile));
    return texts;
}

void ProfileForm::setTexts(const Texts &texts)
{
    const QSignalBlocker quiet(this);
    for (const auto &[key, text] : texts) {
        QWidget *control = m_controls.at(key);
        if (auto *box = qobject_cast<QCheckBox *>(control))
            box->setChecked(text == "true");
        else
            control->setProperty(control->metaObject()->userProperty().name(), text);
        if (auto *line = qobject_cast<QLineEdit *>(control))
            line->setCursorPosition(0);
    }
}

ProfileForm::Texts ProfileForm::texts() const
{
    // Each kind of control keeps its value in its user property, and a check box's reads "true" or "false".
    Texts texts;
    for (const auto &[key, control] : m_controls)
        texts[key] = control->metaObject()->userProperty().read(control).toString();
    return texts;
}

Result<Profile> ProfileForm::profile(const std::string &name)
{
    Profile typed{name};
    Result<void> first;
    const Texts all = texts();
    for (const ProfileField &field : profileFields()) {
        const Result<void> set = field.set(typed, all.at(field.key).trimmed().toStdString());
        setTone(m_controls.at(field.key), set ? Tone::Plain : Tone::Bad);
        if (first && !set)
            first = fail(ErrorKind::Invalid, std::string(field.label) + ": " + set.error().text());
    }
    SP_TRY(first);
    SP_TRY(checkProfile(typed));
    return typed;
}

} // namespace sandpiper

#include "views/hosts/token_fields.h"

#include "views/common/words.h"

#include <QComboBox>

namespace sandpiper {

TokenFields::TokenFields(const QString &variable, const QString &command)
    : m_source(makeChoice("tokenSource", tr("Where the token comes from")))
    , m_fields{
          makeField("token", tr("Token"), tr("Kept in the system keychain")),
          makeField("tokenVariable", tr("Environment variable"), tr("The variable's name, such as %1").arg(variable)),
          makeField("tokenCommand", tr("Command"), tr("A command that prints it, such as %1").arg(command))}
{
    m_source->addItems({tr("Enter the token"), tr("Variable"), tr("Command")});
    m_fields[Typed]->setEchoMode(QLineEdit::Password);
    m_fields[Typed]->setMaxLength(8192);
    setLayout(makeRow({m_source, Grow{m_fields[Typed]}, Grow{m_fields[Variable]}, Grow{m_fields[Command]}}));
    connect(m_source, &QComboBox::currentIndexChanged, this, &TokenFields::showSource);
    showSource();
}

void TokenFields::fill(const HostConfig &config)
{
    m_kept = config.option(token_option::kept);
    if (!m_kept.empty())
        m_fields[Typed]->setPlaceholderText(tr("Leave empty to keep the saved token"));
    for (const auto &[source, option] :
         {std::pair(Variable, token_option::variable), {Command, token_option::command}}) {
        m_fields[source]->setText(QString::fromStdString(config.option(option)));
        if (!config.option(option).empty())
            m_source->setCurrentIndex(source);
    }
}

void TokenFields::addTo(HostConfig &config) const
{
    const int source = m_source->currentIndex();
    const std::string text = m_fields.at(source)->text().trimmed().toStdString();
    if (source != Typed && !text.empty())
        config.options[source == Variable ? token_option::variable : token_option::command] = text;
    if (source == Typed && text.empty() && !m_kept.empty())
        config.options[token_option::kept] = m_kept;
}

std::string TokenFields::typedToken() const
{
    return m_source->currentIndex() == Typed ? m_fields[Typed]->text().trimmed().toStdString() : "";
}

void TokenFields::showSource()
{
    for (int source = 0; source < std::ssize(m_fields); ++source)
        m_fields.at(source)->setVisible(source == m_source->currentIndex());
}

void askToKeepTokenInFile(QWidget *parent, const Error &problem, const std::string &file,
                          std::function<void()> confirmed)
{
    askToConfirm(parent, TokenFields::tr("Keep the token in a file?"),
                 TokenFields::tr("%1 The token can be saved in %2, which only you can read but which is not encrypted. "
                                 "A variable or a command would keep it off the disk.")
                     .arg(shown(problem.message), shown(file)),
                 TokenFields::tr("Keep it in a file"), std::move(confirmed));
}

} // namespace sandpiper
